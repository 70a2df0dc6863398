"use strict";
const OFF_PLATE = 65535;
const pointer = document.getElementById("pointer");
const notes = JSON.parse(document.getElementById("notes").textContent);

function fourDigits(value, span) {
  return value.toFixed(Math.min(9, Math.max(0, 3 - Math.floor(Math.log10(span)))));
}

// Bilinear, over those of the four nodes that are on the plate; u and v run from 0 to 1.
function levelAt(levels, [rows, columns], u, v) {
  const x = u * (columns - 1), y = v * (rows - 1);
  const i = Math.min(Math.floor(x), columns - 2), j = Math.min(Math.floor(y), rows - 2);
  let sum = 0, weights = 0;
  for (const [a, b] of [[i, j], [i + 1, j], [i, j + 1], [i + 1, j + 1]]) {
    const level = levels.getUint16(2 * (b * columns + a), true);
    const weight = level === OFF_PLATE ? 0 : (1 - Math.abs(x - a)) * (1 - Math.abs(y - b));
    sum += weight * level;
    weights += weight;
  }
  return weights ? sum / weights / (OFF_PLATE - 1) : null;
}

function showValues(figure, svg) {
  const field = JSON.parse(figure.querySelector("script").textContent);
  const levels = new DataView(Uint8Array.from(atob(field.levels), (c) => c.charCodeAt(0)).buffer);
  const [left, top, across, up] = field.pixels, [x, y, width, height] = field.plate;
  const [low, high] = field.range, length = Math.max(width, height);
  svg.addEventListener("pointerleave", () => { pointer.hidden = true; });
  svg.addEventListener("pointermove", (event) => {
    const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
    const u = (at.x - left) / across, v = 1 - (at.y - top) / up;
    const level = u >= 0 && u <= 1 && v >= 0 && v <= 1 ? levelAt(levels, field.shape, u, v) : null;
    pointer.hidden = level === null;
    if (level === null) return;
    const value = fourDigits(low + level * (high - low), high - low);
    const place = `${fourDigits(x + u * width, length)}, ${fourDigits(y + v * height, length)}`;
    const note = notes[figure.dataset.stage][event.target.dataset.part];
    pointer.textContent = `${value} ${field.units[1]} at (${place}) ${field.units[0]}` + (note ? `\n${note}` : "");
    pointer.style.left = `${Math.max(0, Math.min(event.clientX + 14, innerWidth - 400))}px`;
    pointer.style.top = `${Math.min(event.clientY + 16, innerHeight - pointer.offsetHeight)}px`;
  });
}

function zoomOnClick(figure, svg) {
  const view = svg.parentElement;
  let zoom = 1;
  for (const button of figure.querySelectorAll("button")) {
    button.addEventListener("click", () => {
      const next = Math.min(16, Math.max(1, zoom * button.dataset.zoom)), factor = next / zoom;
      const x = (view.scrollLeft + view.clientWidth / 2) * factor;
      const y = (view.scrollTop + view.clientHeight / 2) * factor;
      zoom = next;
      svg.style.width = zoom > 1 ? `${svg.getBoundingClientRect().width * factor}px` : "";
      svg.style.setProperty("--zoom", zoom);
      view.classList.toggle("zoomed", zoom > 1);
      view.scrollTo(x - view.clientWidth / 2, y - view.clientHeight / 2);
    });
  }
}

for (const figure of document.querySelectorAll("figure[data-stage]")) {
  const svg = figure.querySelector("svg");
  showValues(figure, svg);
  zoomOnClick(figure, svg);
}
