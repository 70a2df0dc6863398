"""Results as plain, aligned text for the terminal."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from heatvae.report.findings import Findings
from heatvae.report.layout_findings import LayoutFindings
from heatvae.report.light_findings import LightFindings
from heatvae.report.light_result import LightResult
from heatvae.report.model_findings import error_facts, model_facts, model_verdict
from heatvae.report.result import Result
from heatvae.report.wording import Fact, Table, columns_taken, harmless, shortened

if TYPE_CHECKING:
    from heatvae.report.model_result import ModelResult

MOST_ROWS = 15
MOST_BINDING = 6
LONGEST_CELL = 32


def summary(result: Result) -> str:
    findings = Findings(result)
    return paragraphs(
        [f"{result.case.name}: {findings.subtitle}", *result.case.notes],
        [findings.verdict],
        table_lines(findings.parts()),
        table_lines(findings.probes()),
        table_lines(findings.load_cases()),
        *_closing(findings, findings.thermal(), findings.comparison()),
    )


def light_summary(result: LightResult) -> str:
    findings = LightFindings(result)
    return paragraphs(
        [f"{result.case.name}: {findings.subtitle}", *result.case.notes],
        [findings.verdict],
        table_lines(findings.probes()),
        *_closing(findings, findings.light(), findings.comparison()),
    )


def _closing(
    findings: LayoutFindings, facts: Iterable[Fact], comparison: Iterable[Fact]
) -> list[list[str]]:
    result = findings.result
    binding = [rule.message for rule in result.detail.binding] if result.detail else []
    return [
        list_lines("Broken rules", [rule.message for rule in result.violations], MOST_ROWS),
        fact_lines(facts),
        list_lines("Rules that bind", binding, MOST_BINDING),
        fact_lines([*findings.search(), *comparison]),
    ]


def model_summary(result: "ModelResult") -> str:
    return paragraphs(
        [model_verdict(result)], fact_lines([*error_facts(result), *model_facts(result)])
    )


def paragraphs(*blocks: Sequence[str]) -> str:
    return "\n\n".join("\n".join(map(harmless, block)) for block in blocks if block)


def fact_lines(facts: Iterable[Fact]) -> list[str]:
    return _aligned([list(fact) for fact in facts], text_columns=2)


def list_lines(title: str, lines: Sequence[str], most: int) -> list[str]:
    shown = [*lines[:most], *_rest(len(lines), most)]
    return [f"{title}:", *(f"  {line}" for line in shown)] if lines else []


def table_lines(table: Table) -> list[str]:
    if not table.rows:
        return []
    rows = [[shortened(cell, LONGEST_CELL) for cell in row] for row in table.rows[:MOST_ROWS]]
    header, *lines = _aligned([table.header, *rows], table.text_columns)
    marked = [line + "  OVER" * (k in table.alarming) for k, line in enumerate(lines)]
    return [header, *marked, *_rest(len(table.rows), MOST_ROWS)]


def _rest(count: int, shown: int) -> list[str]:
    return [f"... and {count - shown:,} more, in the report"] if count > shown else []


def _aligned(rows: list[list[str]], text_columns: int) -> list[str]:
    widths = [max(map(columns_taken, column)) for column in zip(*rows, strict=True)]

    def padded(k: int, cell: str) -> str:
        gap = " " * (widths[k] - columns_taken(cell))
        return cell + gap if k < text_columns else gap + cell

    return ["  ".join(padded(*each) for each in enumerate(row)).rstrip() for row in rows]
