"""The W&B dashboard. Its panels name only metrics that the runs log."""

import os
from typing import Any

from heatvae.errors import InputError

STEP = "trainer/global_step"
# For each section: its line plots as (x, metrics), its bars, and its pictures.
SECTIONS: dict[str, dict[str, list]] = {
    "Autoencoder": {"lines": [(STEP, ["ae/val_mse"]), (STEP, ["ae/val_peak_error_max"])]},
    "RFCNN-βVAE": {
        "lines": [
            (STEP, ["vae/loss", "vae/val_mse"]),
            (STEP, ["vae/val_kl"]),
            (STEP, ["vae/val_peak_error_mean", "vae/val_peak_error_max"]),
            (STEP, ["vae/val_latent_correlation"]),
        ],
        "pictures": ["vae/fields"],
    },
    "Against exact physics": {
        "bars": ["test/peak_error_mean", "test/peak_error_max", "test/field_error_max"],
        "pictures": ["pictures/errors", "pictures/fields"],
    },
    "Layout search": {
        "lines": [("search/step", ["search/trace"])],
        "bars": ["result/objective", "result/bound"],
        "pictures": ["pictures/field"],
    },
}


def workspace(entity: str, project: str) -> Any:
    """The dashboard, not yet sent anywhere."""
    os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
    try:
        from wandb_workspaces import workspaces
        from wandb_workspaces.reports import v2 as panels
    except ImportError:
        raise InputError(
            "The dashboard needs wandb-workspaces: pip install wandb-workspaces"
        ) from None

    def section(name: str, content: dict[str, list]) -> Any:
        lines = [panels.LinePlot(x=x, y=y, log_y=x == STEP) for x, y in content.get("lines", ())]
        bars = [panels.BarPlot(metrics=[metric]) for metric in content.get("bars", ())]
        pictures = [panels.MediaBrowser(media_keys=[key]) for key in content.get("pictures", ())]
        return workspaces.Section(name=name, panels=[*lines, *bars, *pictures], is_open=True)

    sections = [section(name, content) for name, content in SECTIONS.items()]
    return workspaces.Workspace(entity=entity, project=project, name="heatvae", sections=sections)


def publish(entity: str, project: str) -> str:
    """Save the dashboard on the W&B server, and return its address."""
    dashboard = workspace(entity, project)
    import wandb

    try:
        return str(dashboard.save().url)
    except wandb.errors.Error as error:
        raise InputError(f"W&B refused the dashboard: {error} Run `wandb login`.") from None
