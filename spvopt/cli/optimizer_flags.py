"""Subcommands that take the optimizer's flags beside their own options."""

from __future__ import annotations

import click

from spvopt.driver.flags import parse_next
from spvopt.driver.request import Request


class WithOptimizerFlags(click.Command):
    """Gives click its own options only. The rest is ordered, and goes to the optimizer's parser."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = [option for option in self.get_params(ctx) if isinstance(option, click.Option)]
        takes_value = {name: not option.is_flag for option in options for name in option.opts}
        ctx.obj = Request()
        own: list[str] = []
        words = iter(args)
        for word in words:
            if word.partition("=")[0] in takes_value or word.startswith("-j"):
                own.append(word.replace("=", "", 1) if word.startswith("-j=") else word)
                if takes_value.get(word) and (value := next(words, None)) is not None:
                    own.append(value)
            else:
                parse_next(ctx.obj, word, words, list(takes_value))
        return super().parse_args(ctx, own)
