"""The operand and result types of the OpenCL.std set."""

from __future__ import annotations

from spvopt.hints import Final
from spvopt.ir.core import Instruction
from spvopt.spec.enums import AddressingModel
from spvopt.spec.layout import extended_set
from spvopt.validation.facts import Facts, Violation, require
from spvopt.validation.signatures import Signature, require_operand_of, rows_by_name
from spvopt.validation.traits import (
    INT,
    is_scalar_of,
    lanes,
    may_equal,
    width,
    without_array,
)

_WRITABLE: Final = "Generic/CrossWorkgroup/Workgroup/Function"
_READABLE: Final = f"UniformConstant/{_WRITABLE}"
_SIZES: Final = "x2/4/8/16"

# In signature_table.py's notation.
_ROWS: Final = rows_by_name(f"""
acos acosh acospi asin asinh asinpi atan atan2 atanh atanpi atan2pi cbrt ceil copysign cos cosh
  cospi erfc erf exp exp2 exp10 expm1 fabs fdim floor fma fmax fmin fmod hypot lgamma log log2 log10
  log1p logb mad maxmag minmag nextafter pow powr remainder rint round rsqrt sin sinh sinpi sqrt tan
  tanh tanpi tgamma trunc half_cos half_divide half_exp half_exp2 half_exp10 half_log half_log2
  half_log10 half_powr half_recip half_rsqrt half_sin half_sqrt half_tan native_cos native_divide
  native_exp native_exp2 native_exp10 native_log native_log2 native_log10 native_powr native_recip
  native_rsqrt native_sin native_sqrt native_tan fclamp degrees fmax_common fmin_common mix radians
  step smoothstep sign: R ... -> floatx2/3/4/8/16*
fract modf sincos: R ~R@{_WRITABLE} -> floatx2/3/4/8/16*
frexp lgamma_r: R ~int32*.lanes@{_WRITABLE} -> floatx2/3/4/8/16*
remquo: R R ~int32*.lanes@{_WRITABLE} -> floatx2/3/4/8/16*
ilogb: float*.lanes -> int32x2/3/4/8/16*
ldexp pown rootn: R int32*.lanes -> floatx2/3/4/8/16*
nan: int*.lanes.width -> floatx2/3/4/8/16*

s_abs u_abs s_abs_diff u_abs_diff s_add_sat u_add_sat s_hadd u_hadd s_rhadd u_rhadd s_clamp u_clamp
  clz ctz s_mad_hi u_mad_hi s_mad_sat u_mad_sat s_max u_max s_min u_min s_mul_hi u_mul_hi rotate
  s_sub_sat u_sub_sat popcount: R ... -> intx2/3/4/8/16*
s_mad24 u_mad24 s_mul24 u_mul24: R ... -> int32x2/3/4/8/16*
s_upsample u_upsample: int*.lanes A -> int16/32/64x2/3/4/8/16*

cross: R R -> floatx3/4
distance length fast_distance fast_length: floatx2/3/4*.component A -> float
normalize fast_normalize: R -> floatx2/3/4*
bitselect: R R R -> numberx2/3/4/8/16*
select: R R int*.lanes.width -> numberx2/3/4/8/16*
shuffle: number{_SIZES}.component intxN.lanes.width -> number{_SIZES}
shuffle2: number{_SIZES}.component A intxN.lanes.width -> number{_SIZES}

vloadn: int ~R[]@{_READABLE} -> numberx2/3/4/8/16
vload_half: int ~float16@{_READABLE} -> float
vload_halfn vloada_halfn: int ~float16@{_READABLE} -> floatx2/3/4/8/16
vstoren: numberx2/3/4/8/16 int ~A[]@{_WRITABLE} -> Void
vstore_half vstore_half_r: float32/64 int ~float16@{_WRITABLE} -> Void
vstore_halfn vstore_halfn_r vstorea_halfn vstorea_halfn_r:
  float32/64x2/3/4/8/16 int ~float16@{_WRITABLE} -> Void
prefetch: ~numberx2/3/4/8/16*@CrossWorkgroup int -> Void
printf: pointer@{_READABLE} -> int32
""")
_SIGNATURES: Final[dict[str, Signature]] = {}


def check_opencl_instruction(facts: Facts, inst: Instruction) -> None:
    name = (extended_set("OpenCL.std") or {})[inst.literals[0]][0]
    if name not in _SIGNATURES:
        _SIGNATURES[name] = Signature(_ROWS[name])
    operation = Instruction(inst.op, inst.type, inst.args[1:], inst.literals[1:])
    try:
        _SIGNATURES[name].check(operation)
        _check_rest(facts, operation, name)
    except Violation as violation:
        raise Violation(inst, violation.rule, violation.subject) from None


def _check_rest(facts: Facts, inst: Instruction, name: str) -> None:
    if name.startswith(("vload", "vstore", "prefetch")):
        require(facts.addressing != AddressingModel.Logical, inst, "this needs physical addressing")
        size_t = "int32" if facts.addressing == AddressingModel.Physical32 else "int64"
        require_operand_of(inst, inst.args[int(not name.startswith("vload"))], size_t)
        if name.startswith("vload") and inst.literals:
            rule = "the literal must be the size of the result"
            require(may_equal(inst.literals[0], lanes(inst.type)), inst, rule)
    elif name.endswith("upsample"):
        rule = "the operands must be half as wide as the result"
        require(2 * width(inst.args[0].type) == width(inst.type), inst, rule)
    elif name == "printf":
        format = inst.args[0]
        if "SPV_EXT_relaxed_printf_string_address_space" not in facts.extensions:
            require_operand_of(inst, format, "pointer@UniformConstant")
        for pointee in format.type.args:
            is_text = (
                is_scalar_of(without_array(pointee), INT) and width(without_array(pointee)) == 8
            )
            require(is_text, inst, "{} must point to 8-bit integers", format)
