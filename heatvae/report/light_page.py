"""The plan and report.html of a lighting result."""

from heatvae.report.colours import Scale
from heatvae.report.light_findings import LightFindings
from heatvae.report.light_result import LightResult
from heatvae.report.pages import render
from heatvae.report.plan import Plan, View, arranged
from heatvae.report.plan_view import plan_view
from heatvae.report.search_section import search_section
from heatvae.report.wording import harmless, number


def light_plan(result: LightResult) -> Plan:
    stages = {"After" if result.detail else "The target's plane": result}
    if result.detail and result.detail.before:
        stages = {"Before": LightResult(result.detail.before), **stages}
    views = []
    for title, each in stages.items():
        caption, lumens = f"uniformity {each.uniformity:.3f}", [part.power for part in each.parts]
        spots = {"brightest": each.illuminance.max_at, "darkest": each.illuminance.min_at}
        views.append(View(title, caption, each.case, "top", each.field.illuminance, lumens, spots))
    # From zero, so that an even field looks even.
    scale = Scale(0, max(float(view.values.max()) for view in views), "Illuminance (lx)")
    return arranged(views, scale, "lx")


def light_page(result: LightResult, plan: Plan) -> str:
    notes = [f"{harmless(part.name)}: {number(part.power)} lm" for part in result.parts]
    view = plan_view(plan, notes, notes)
    return render("light.html", **search_section(LightFindings(result)), **view)
