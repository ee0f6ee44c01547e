"""A build script that names any flag of spirv-opt keeps working."""

import re

from support.tools import run_tool

from spvopt.driver.mistakes import flag_names


def test_every_flag_in_the_help_of_spirv_opt_is_known():
    text = run_tool("spirv-opt", "--help").decode()
    headings = re.findall(r"^  (-[-\w]+(?:, -[-\w]+)?)", text, re.MULTILINE)
    flags = {flag for heading in headings for flag in re.findall(r"-[-\w]+", heading)}
    assert {"-O", "-h", "--help", "--ccp", "--target-env", "--scalar-replacement"} <= flags
    assert sorted(flags - set(flag_names())) == []
