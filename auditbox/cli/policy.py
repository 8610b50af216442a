import click

from auditbox.cli.terminal import say, table


@click.group(invoke_without_command=True)
@click.pass_context
def policy(ctx: click.Context) -> None:
    """List, show and check policies.

    \b
    Example:
      auditbox policy show public-release > ours.toml
    """
    if ctx.invoked_subcommand is None:
        ctx.invoke(list_built_in)


@policy.command("list")
def list_built_in() -> None:
    """List the built-in policies.

    \b
    Example:
      auditbox policy list
    """
    from auditbox.judging import BUILT_IN, DEFAULT, load_policy

    table(
        [
            [found.id + " (default)" * (found.id == DEFAULT), f"version {found.version}", found.description]
            for found in map(load_policy, BUILT_IN)
        ]
    )


@policy.command()
@click.argument("name", metavar="NAME|FILE", required=False)
def show(name: str | None) -> None:
    """Print a policy's file, to read or to start your own from.

    \b
    Example:
      auditbox policy show public-release > ours.toml
    """
    from auditbox.judging import DEFAULT, load_policy

    click.echo(load_policy(name or DEFAULT).source, nl=False)


@policy.command()
@click.argument("name", metavar="NAME|FILE")
def check(name: str) -> None:
    """Check a policy, and print its limits and its hash.

    \b
    Example:
      auditbox policy check ours.toml
    """
    from auditbox.judging import load_policy, policy_used

    used = policy_used(load_policy(name))
    say(f"{used.id}, version {used.version}, SHA-256 {used.sha256}", "")
    table([[rule.name, rule.limit + " (the built-in default)" * rule.default] for rule in used.rules])
