"""Which rules apply."""

from __future__ import annotations

from spvopt.spec.environments import DEFAULT_MAX_ID_BOUND, Environment


class ValidatorOptions:
    """Each attribute is the flag of the same name."""

    def __init__(self) -> None:
        self.target_env = Environment()
        self.max_id_bound = DEFAULT_MAX_ID_BOUND
        self.relax_block_layout = False
        self.uniform_buffer_standard_layout = False
        self.scalar_block_layout = False
        self.workgroup_scalar_block_layout = False
        self.skip_block_layout = False
        self.relax_logical_pointer = False
        self.relax_struct_store = False
        self.before_hlsl_legalization = False
        self.allow_localsizeid = False
        self.allow_offset_texture_operand = False
        self.allow_vulkan_32_bit_bitwise = False
        # No flag: also apply rules of the specification that spirv-val does not.
        self.strict = False
        # The universal limits of the specification.
        self.max_struct_members = 16383
        self.max_struct_depth = 255
        self.max_local_variables = 524287
        self.max_global_variables = 65535
        self.max_switch_branches = 16383
        self.max_function_args = 255
        self.max_control_flow_nesting_depth = 1023
        self.max_access_chain_indexes = 255

    def made_strict(self) -> ValidatorOptions:
        from copy import copy

        options = copy(self)
        options.strict = True
        return options
