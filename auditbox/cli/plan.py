from pathlib import Path

import click

from auditbox.cli import options

_METADATA = "metadata.json"


@click.command()
@click.option("--train", type=options.TABLES, required=True, help="The real data that the generator was trained on.")
@options.synthetic
@click.option("--plan", "plan_file", type=options.FILE, help="A plan to start from, such as one that names a sheet.")
@click.option("--metadata", type=options.FILE, help=f"SDV's metadata.  [default: {_METADATA} in the --train folder]")
@options.person
@options.sensitive
@options.workspace
def plan(
    train: Path,
    synthetic: Path,
    plan_file: Path | None,
    metadata: Path | None,
    person: str | None,
    sensitive: tuple[str, ...],
    folder: Path,
) -> None:
    """Print a commented plan.toml for a person to confirm.

    It needs no workspace, and enters nothing in the ledger.

    \b
    Example:
      auditbox plan --train cut/train.csv --synthetic release.csv > plan.toml
    """
    from auditbox import sandbox
    from auditbox.evidence.plan import load_metadata, load_plan

    start = load_plan(plan_file, person=person, sensitive=sensitive)
    if metadata or (train / _METADATA).is_file():
        start = start.with_schema(load_metadata(metadata or train / _METADATA))
    proposed = sandbox.run_plan(train=train, synthetic=synthetic, plan=start, hidden=[folder]).result
    click.echo(proposed.encode(), nl=False)  # TOML is UTF-8 whatever the locale
