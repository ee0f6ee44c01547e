"""Rules of floating-point arithmetic, each with the freedoms that it needs."""

from spvopt.hints import Final

RULES: Final = """
FNegate(FNegate(x)) -> x                             if noflush
FNegate(FMul(x, c)) -> FMul(x, FNegate(c))           if finite and once
FNegate(FDiv(x, c)) -> FDiv(x, FNegate(c))           if finite and once
FNegate(FDiv(c, x)) -> FDiv(FNegate(c), x)           if finite and once
FNegate(FSub(x, y)) -> FSub(y, x)                    if nsz
FNegate(FAdd(x, c)) -> FSub(FNegate(c), x)           if nsz
FNegate(VectorTimesScalar(x, c)) -> VectorTimesScalar(x, FNegate(c))   if finite and once

FAdd(x, 0) -> x                                      if nsz
FAdd(x, FNegate(y)) -> FSub(x, y)                    if finite
FAdd(FSub(x, y), y) -> x                             if fast
FAdd(FAdd(x, c), d) -> FAdd(x, FAdd(c, d))           if reassoc and nsz
FAdd(FSub(x, c), d) -> FAdd(x, FSub(d, c))           if reassoc and nsz
FAdd(FSub(c, x), d) -> FSub(FAdd(c, d), x)           if reassoc and nsz
FAdd(FAdd(x, c), FAdd(y, d)) -> FAdd(FAdd(x, y), FAdd(c, d))   if fast and once
FAdd(FMul(x, c), x) -> FMul(x, FAdd(c, 1))           if reassoc and nsz
FAdd(FMul(x, y), FMul(x, z)) -> FMul(x, FAdd(y, z))  if reassoc and nsz and once
FAdd(FDiv(y, x), FDiv(z, x)) -> FDiv(FAdd(y, z), x)  if fast and once
FAdd(VectorTimesScalar(y, x), VectorTimesScalar(z, x)) -> VectorTimesScalar(FAdd(y, z), x)   if reassoc and nsz and once
FAdd(VectorTimesScalar(x, y), VectorTimesScalar(x, z)) -> VectorTimesScalar(x, FAdd(y, z))   if reassoc and nsz and once

FSub(x, 0) -> x                                      if finite
FSub(0, x) -> FNegate(x)                             if nsz
FSub(x, x) -> 0                                      if finite
FSub(x, FNegate(y)) -> FAdd(x, y)                    if finite
FSub(FNegate(x), c) -> FSub(FNegate(c), x)           if finite
FSub(FAdd(x, c), d) -> FAdd(x, FSub(c, d))           if reassoc and nsz
FSub(FSub(x, c), d) -> FSub(x, FAdd(c, d))           if reassoc and nsz
FSub(FSub(c, x), d) -> FSub(FSub(c, d), x)           if reassoc and nsz
FSub(d, FAdd(x, c)) -> FSub(FSub(d, c), x)           if reassoc and nsz
FSub(d, FSub(x, c)) -> FSub(FAdd(d, c), x)           if reassoc and nsz
FSub(d, FSub(c, x)) -> FAdd(x, FSub(d, c))           if reassoc and nsz
FSub(x, Floor(x)) -> Fract(x)                        if approx and once
FSub(FMul(x, y), FMul(x, z)) -> FMul(x, FSub(y, z))  if reassoc and nsz and once
FSub(VectorTimesScalar(y, x), VectorTimesScalar(z, x)) -> VectorTimesScalar(FSub(y, z), x)   if reassoc and nsz and once

FMul(x, 0) -> 0                                      if nsz
FMul(x, 1) -> x                                      if finite
FMul(x, -1) -> FNegate(x)                            if finite
FMul(FNegate(x), FNegate(y)) -> FMul(x, y)           if finite
FMul(FNegate(x), c) -> FMul(x, FNegate(c))           if finite
FMul(FMul(x, c), d) -> FMul(x, FMul(c, d))           if reassoc
FMul(FDiv(c, x), d) -> FDiv(FMul(c, d), x)           if reassoc and once
FMul(FDiv(x, y), y) -> x                             if reassoc
FMul(FMul(x, c), FMul(y, d)) -> FMul(FMul(x, y), FMul(c, d))   if fast and once
# Modest factors that enlarge: without them the product cannot overflow, nor vanish by much.
FMul(FMul(x, c), FMul(y, d)) -> FMul(FMul(x, y), FMul(c, d))   if reassoc and once and FOrdLessThanEqual(1, FMin(FAbs(c), FAbs(d))) and FOrdLessThanEqual(FAbs(FMul(c, d)), 256)
FMul(FMul(FMul(x, c), y), d) -> FMul(FMul(x, y), FMul(c, d))   if fast and once
FMul(FAbs(x), FAbs(x)) -> FMul(x, x)                 if finite
FMul(VectorTimesScalar(c, x), d) -> VectorTimesScalar(FMul(c, d), x)   if reassoc

# Short of --fast-math, constants are divided only by a power of two.
FDiv(0, x) -> 0                                      if nsz
FDiv(x, x) -> 1                                      if fast
FDiv(x, c) -> FMul(x, FDiv(1, c))                    if finite
FDiv(c, FMul(x, d)) -> FDiv(FDiv(c, d), x)           if reassoc
FDiv(c, FDiv(d, x)) -> FMul(x, FDiv(c, d))           if reassoc
FDiv(c, FNegate(x)) -> FDiv(FNegate(c), x)           if finite
FDiv(FMul(x, y), y) -> x                             if reassoc
FDiv(FNegate(x), FNegate(y)) -> FDiv(x, y)           if finite
FDiv(1, Sqrt(x)) -> InverseSqrt(x)                   if approx and once

VectorTimesScalar(x, 0) -> 0                         if nsz
VectorTimesScalar(0, x) -> 0                         if nsz
VectorTimesScalar(x, 1) -> x                         if finite
VectorTimesScalar(x, -1) -> FNegate(x)               if finite
VectorTimesScalar(FNegate(x), c) -> VectorTimesScalar(x, FNegate(c))   if finite
VectorTimesScalar(VectorTimesScalar(x, c), d) -> VectorTimesScalar(x, FMul(c, d))   if reassoc
VectorTimesScalar(VectorTimesScalar(c, x), d) -> VectorTimesScalar(VectorTimesScalar(c, d), x)   if reassoc
VectorTimesScalar(FMul(x, c), d) -> FMul(x, VectorTimesScalar(c, d))   if reassoc
VectorTimesScalar(c, FMul(x, d)) -> VectorTimesScalar(VectorTimesScalar(c, d), x)   if reassoc
Dot(VectorTimesScalar(x, y), z) -> FMul(Dot(x, z), y)   if fast and once
Dot(Normalize(x), y) -> FMul(Dot(x, y), InverseSqrt(Dot(x, x)))   if fast and once and wide(x)
VectorTimesScalar(Normalize(x), y) -> VectorTimesScalar(x, FMul(y, InverseSqrt(Dot(x, x))))   if fast and once and wide(x)
Dot(x, 0) -> 0                                       if nsz
Dot(FNegate(x), FNegate(y)) -> Dot(x, y)             if finite
Transpose(Transpose(x)) -> x                         if noflush
MatrixTimesVector(Transpose(x), y) -> VectorTimesMatrix(y, x)   if approx
VectorTimesMatrix(y, Transpose(x)) -> MatrixTimesVector(x, y)   if approx

FAbs(FAbs(x)) -> FAbs(x)
FAbs(FNegate(x)) -> FAbs(x)
Floor(Floor(x)) -> Floor(x)
Ceil(Ceil(x)) -> Ceil(x)
Trunc(Trunc(x)) -> Trunc(x)
FMin(x, x) -> x                                      if finite
FMax(x, x) -> x                                      if finite
# A clamp is a max and then a min. In the other order, the other bound wins against a NaN.
FMin(FMax(x, c), d) -> FClamp(x, c, d)               if finite and once and FOrdLessThanEqual(c, d)
FMax(FMin(x, d), c) -> FClamp(x, c, d)               if fast and once and FOrdLessThanEqual(c, d)
FMax(FMax(x, c), d) -> FMax(x, FMax(c, d))           if nsz
FMin(FMin(x, c), d) -> FMin(x, FMin(c, d))           if nsz
FClamp(FClamp(x, c, d), e, f) -> FClamp(x, c, d)     if finite and FOrdLessThanEqual(e, c) and FOrdLessThanEqual(d, f)
FMax(FClamp(x, c, d), e) -> FClamp(x, c, d)          if nsz and FOrdLessThanEqual(e, c)
FMin(FClamp(x, c, d), e) -> FClamp(x, c, d)          if nsz and FOrdLessThanEqual(d, e)
FClamp(FMax(x, c), c, d) -> FClamp(x, c, d)          if finite
FMix(x, y, 0) -> x                                   if nsz
FMix(x, y, 1) -> y                                   if nsz
FMix(x, x, y) -> x                                   if approx and nsz
FMix(0, x, y) -> FMul(x, y)                          if nsz
# glslang marks no Fma as precise, and those who write one want it whole.
Fma(x, y, 0) -> FMul(x, y)                           if fast
Fma(x, 1, y) -> FAdd(x, y)                           if fast
Fma(1, x, y) -> FAdd(x, y)                           if fast
Fma(x, 0, y) -> y                                    if fast
Fma(0, x, y) -> y                                    if fast
Pow(x, 1) -> x                                       if approx
Pow(x, 2) -> FMul(x, x)                              if approx
Pow(x, 3) -> FMul(FMul(x, x), x)                     if fast
Pow(x, 0.5) -> Sqrt(x)                               if approx
Pow(2, x) -> Exp2(x)                                 if approx
Sqrt(Dot(x, x)) -> Length(x)                         if approx and once
Length(FSub(x, y)) -> Distance(x, y)                 if finite and once
Length(FNegate(x)) -> Length(x)                      if finite
Normalize(Normalize(x)) -> Normalize(x)              if approx
"""  # noqa: E501 - a rule is one line
