"""Rules of integer arithmetic, which wraps."""

from spvopt.hints import Final

RULES: Final = """
SNegate(SNegate(x)) -> x
SNegate(ISub(x, y)) -> ISub(y, x)
SNegate(IMul(x, c)) -> IMul(x, SNegate(c))
SNegate(IAdd(x, c)) -> ISub(SNegate(c), x)

IAdd(x, 0) -> x
IAdd(x, SNegate(y)) -> ISub(x, y)
IAdd(ISub(x, y), y) -> x
IAdd(IAdd(x, c), d) -> IAdd(x, IAdd(c, d))
IAdd(ISub(x, c), d) -> IAdd(x, ISub(d, c))
IAdd(ISub(c, x), d) -> ISub(IAdd(c, d), x)
IAdd(Not(x), c) -> ISub(ISub(c, 1), x)
IAdd(IMul(x, c), x) -> IMul(x, IAdd(c, 1))
IAdd(IMul(x, c), IMul(x, d)) -> IMul(x, IAdd(c, d))
IAdd(IMul(x, y), IMul(x, z)) -> IMul(x, IAdd(y, z))                  if once
IAdd(IAdd(x, c), IAdd(y, d)) -> IAdd(IAdd(x, y), IAdd(c, d))         if once
IAdd(ISub(x, c), IAdd(y, d)) -> IAdd(IAdd(x, y), ISub(d, c))         if once
IAdd(ISub(x, c), ISub(y, d)) -> ISub(IAdd(x, y), IAdd(c, d))         if once
IAdd(IAdd(IAdd(x, c), y), d) -> IAdd(IAdd(x, y), IAdd(c, d))         if once
IAdd(IMul(IAdd(x, c), d), e) -> IAdd(IMul(x, d), IAdd(IMul(c, d), e))   if once

ISub(x, 0) -> x
ISub(0, x) -> SNegate(x)
ISub(x, x) -> 0
ISub(x, SNegate(y)) -> IAdd(x, y)
ISub(SNegate(x), c) -> ISub(SNegate(c), x)
ISub(IAdd(x, y), y) -> x
ISub(x, IAdd(x, y)) -> SNegate(y)
ISub(x, ISub(x, y)) -> y
ISub(ISub(x, y), x) -> SNegate(y)
ISub(IAdd(x, y), IAdd(x, z)) -> ISub(y, z)
ISub(IAdd(x, c), d) -> IAdd(x, ISub(c, d))
ISub(ISub(x, c), d) -> ISub(x, IAdd(c, d))
ISub(ISub(c, x), d) -> ISub(ISub(c, d), x)
ISub(d, IAdd(x, c)) -> ISub(ISub(d, c), x)
ISub(d, ISub(x, c)) -> ISub(IAdd(d, c), x)
ISub(d, ISub(c, x)) -> IAdd(x, ISub(d, c))
ISub(IAdd(x, c), IAdd(y, d)) -> IAdd(ISub(x, y), ISub(c, d))         if once
ISub(ISub(x, c), ISub(y, d)) -> IAdd(ISub(x, y), ISub(d, c))         if once
ISub(IMul(x, c), x) -> IMul(x, ISub(c, 1))
ISub(IMul(x, y), IMul(x, z)) -> IMul(x, ISub(y, z))                  if once

IMul(x, 0) -> 0
IMul(x, 1) -> x
IMul(x, -1) -> SNegate(x)
IMul(IMul(x, c), d) -> IMul(x, IMul(c, d))
IMul(IMul(x, c), IMul(y, d)) -> IMul(IMul(x, y), IMul(c, d))         if once
IMul(SNegate(x), c) -> IMul(x, SNegate(c))
IMul(SNegate(x), SNegate(y)) -> IMul(x, y)
IMul(ShiftLeftLogical(x, c), d) -> IMul(x, ShiftLeftLogical(d, c))
IMul(IAdd(IMul(x, c), d), e) -> IAdd(IMul(x, IMul(c, e)), IMul(d, e))   if once

UDiv(x, 1) -> x
UDiv(UDiv(x, c), d) -> UDiv(x, IMul(c, d))   if IEqual(UDiv(IMul(c, d), d), c)
SDiv(x, 1) -> x
UDiv(x, y) -> 0                              if ult(x, y)
SDiv(x, c) -> ShiftRightArithmetic(x, BitCount(ISub(c, 1)))   if natural(x) and SLessThan(0, c) and IEqual(BitCount(c), 1)
UMod(x, 1) -> 0
UMod(x, y) -> x                              if ult(x, y)
UMod(UMod(x, c), d) -> UMod(x, d)            if IEqual(UMod(c, d), 0)
SRem(x, 1) -> 0
SMod(x, 1) -> 0
SRem(x, y) -> x                              if natural(x) and slt(x, y)
SMod(x, y) -> x                              if natural(x) and slt(x, y)
SRem(x, c) -> BitwiseAnd(x, ISub(c, 1))      if natural(x) and SLessThan(0, c) and IEqual(BitCount(c), 1)
SMod(x, c) -> BitwiseAnd(x, ISub(c, 1))      if natural(x) and SLessThan(0, c) and IEqual(BitCount(c), 1)

SAbs(SAbs(x)) -> SAbs(x)
SAbs(SNegate(x)) -> SAbs(x)
SAbs(x) -> x                                 if natural(x)
UMin(x, x) -> x
UMax(x, x) -> x
SMin(x, x) -> x
SMax(x, x) -> x
UMin(x, y) -> x                              if ule(x, y)
UMax(x, y) -> y                              if ule(x, y)
SMin(x, y) -> x                              if sle(x, y)
SMax(x, y) -> y                              if sle(x, y)
UClamp(x, y, z) -> UMin(x, z)                if ule(y, x)
UClamp(x, y, z) -> UMax(x, y)                if ule(x, z)
SClamp(x, y, z) -> SMin(x, z)                if sle(y, x)
SClamp(x, y, z) -> SMax(x, y)                if sle(x, z)
UMin(UMin(x, c), d) -> UMin(x, UMin(c, d))
UMax(UMax(x, c), d) -> UMax(x, UMax(c, d))
SMin(SMin(x, c), d) -> SMin(x, SMin(c, d))
SMax(SMax(x, c), d) -> SMax(x, SMax(c, d))
UMin(UMax(x, c), d) -> UClamp(x, c, d)       if once and ULessThanEqual(c, d)
UMax(UMin(x, d), c) -> UClamp(x, c, d)       if once and ULessThanEqual(c, d)
SMin(SMax(x, c), d) -> SClamp(x, c, d)       if once and SLessThanEqual(c, d)
SMax(SMin(x, d), c) -> SClamp(x, c, d)       if once and SLessThanEqual(c, d)
"""  # noqa: E501 - a rule is one line
