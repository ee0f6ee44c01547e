"""Rules of floating-point arithmetic. Those without `fast` keep every bit of every number."""

from spvopt.hints import Final

RULES: Final = """
FNegate(FNegate(x)) -> x
FNegate(FMul(x, c)) -> FMul(x, FNegate(c))           if fast
FNegate(FDiv(x, c)) -> FDiv(x, FNegate(c))           if fast
FNegate(FDiv(c, x)) -> FDiv(FNegate(c), x)           if fast
FNegate(FSub(x, y)) -> FSub(y, x)                    if fast
FNegate(FAdd(x, c)) -> FSub(FNegate(c), x)           if fast
FNegate(VectorTimesScalar(x, c)) -> VectorTimesScalar(x, FNegate(c))   if fast and once

FAdd(x, 0) -> x                                      if fast
FAdd(x, FNegate(y)) -> FSub(x, y)                    if fast
FAdd(FSub(x, y), y) -> x                             if fast
FAdd(FAdd(x, c), d) -> FAdd(x, FAdd(c, d))           if fast
FAdd(FSub(x, c), d) -> FAdd(x, FSub(d, c))           if fast
FAdd(FSub(c, x), d) -> FSub(FAdd(c, d), x)           if fast
FAdd(FMul(x, c), x) -> FMul(x, FAdd(c, 1))           if fast
FAdd(FMul(x, y), FMul(x, z)) -> FMul(x, FAdd(y, z))  if fast and once
FAdd(FDiv(y, x), FDiv(z, x)) -> FDiv(FAdd(y, z), x)  if fast and once
FAdd(VectorTimesScalar(y, x), VectorTimesScalar(z, x)) -> VectorTimesScalar(FAdd(y, z), x)   if fast and once
FAdd(VectorTimesScalar(x, y), VectorTimesScalar(x, z)) -> VectorTimesScalar(x, FAdd(y, z))   if fast and once

FSub(x, 0) -> x                                      if fast
FSub(0, x) -> FNegate(x)                             if fast
FSub(x, x) -> 0                                      if fast
FSub(x, FNegate(y)) -> FAdd(x, y)                    if fast
FSub(FNegate(x), c) -> FSub(FNegate(c), x)           if fast
FSub(FAdd(x, c), d) -> FAdd(x, FSub(c, d))           if fast
FSub(FSub(x, c), d) -> FSub(x, FAdd(c, d))           if fast
FSub(FSub(c, x), d) -> FSub(FSub(c, d), x)           if fast
FSub(d, FAdd(x, c)) -> FSub(FSub(d, c), x)           if fast
FSub(d, FSub(x, c)) -> FSub(FAdd(d, c), x)           if fast
FSub(d, FSub(c, x)) -> FAdd(x, FSub(d, c))           if fast
FSub(x, Floor(x)) -> Fract(x)                        if fast and once
FSub(FMul(x, y), FMul(x, z)) -> FMul(x, FSub(y, z))  if fast and once
FSub(VectorTimesScalar(y, x), VectorTimesScalar(z, x)) -> VectorTimesScalar(FSub(y, z), x)   if fast and once

FMul(x, 0) -> 0                                      if fast
FMul(x, 1) -> x                                      if fast
FMul(x, -1) -> FNegate(x)                            if fast
FMul(FNegate(x), FNegate(y)) -> FMul(x, y)           if fast
FMul(FNegate(x), c) -> FMul(x, FNegate(c))           if fast
FMul(FMul(x, c), d) -> FMul(x, FMul(c, d))           if fast
FMul(FDiv(c, x), d) -> FDiv(FMul(c, d), x)           if fast
FMul(FDiv(x, y), y) -> x                             if fast
FMul(FDiv(1, y), x) -> FDiv(x, y)                    if fast and once
FMul(FMul(x, c), FMul(y, d)) -> FMul(FMul(x, y), FMul(c, d))   if fast and once
FMul(FMul(FMul(x, c), y), d) -> FMul(FMul(x, y), FMul(c, d))   if fast and once
FMul(FAbs(x), FAbs(x)) -> FMul(x, x)                 if fast
FMul(VectorTimesScalar(c, x), d) -> VectorTimesScalar(FMul(c, d), x)   if fast

FDiv(0, x) -> 0                                      if fast
FDiv(x, c) -> FMul(x, FDiv(1, c))                    if fast
FDiv(c, FMul(x, d)) -> FDiv(FDiv(c, d), x)           if fast
FDiv(c, FDiv(d, x)) -> FMul(x, FDiv(c, d))           if fast
FDiv(c, FNegate(x)) -> FDiv(FNegate(c), x)           if fast
FDiv(FMul(x, y), y) -> x                             if fast
FDiv(FNegate(x), FNegate(y)) -> FDiv(x, y)           if fast
FDiv(1, Sqrt(x)) -> InverseSqrt(x)                   if fast and once

VectorTimesScalar(x, 0) -> 0                         if fast
VectorTimesScalar(0, x) -> 0                         if fast
VectorTimesScalar(x, 1) -> x                         if fast
VectorTimesScalar(x, -1) -> FNegate(x)               if fast
VectorTimesScalar(FNegate(x), c) -> VectorTimesScalar(x, FNegate(c))   if fast
VectorTimesScalar(VectorTimesScalar(x, c), d) -> VectorTimesScalar(x, FMul(c, d))   if fast
VectorTimesScalar(VectorTimesScalar(c, x), d) -> VectorTimesScalar(VectorTimesScalar(c, d), x)   if fast
VectorTimesScalar(FMul(x, c), d) -> FMul(x, VectorTimesScalar(c, d))   if fast
VectorTimesScalar(c, FMul(x, d)) -> VectorTimesScalar(VectorTimesScalar(c, d), x)   if fast
Dot(x, 0) -> 0                                       if fast
Dot(FNegate(x), FNegate(y)) -> Dot(x, y)             if fast
Transpose(Transpose(x)) -> x
MatrixTimesVector(Transpose(x), y) -> VectorTimesMatrix(y, x)   if fast
VectorTimesMatrix(y, Transpose(x)) -> MatrixTimesVector(x, y)   if fast

FAbs(FAbs(x)) -> FAbs(x)
FAbs(FNegate(x)) -> FAbs(x)
Floor(Floor(x)) -> Floor(x)
Ceil(Ceil(x)) -> Ceil(x)
Trunc(Trunc(x)) -> Trunc(x)
FMin(x, x) -> x                                      if fast
FMax(x, x) -> x                                      if fast
FMin(FMax(x, c), d) -> FClamp(x, c, d)               if fast and once and FOrdLessThanEqual(c, d)
FMax(FMin(x, d), c) -> FClamp(x, c, d)               if fast and once and FOrdLessThanEqual(c, d)
FMax(FMax(x, c), d) -> FMax(x, FMax(c, d))           if fast
FMin(FMin(x, c), d) -> FMin(x, FMin(c, d))           if fast
FClamp(FClamp(x, c, d), c, d) -> FClamp(x, c, d)     if fast
FClamp(FMax(x, c), c, d) -> FClamp(x, c, d)          if fast
FMix(x, y, 0) -> x                                   if fast
FMix(x, y, 1) -> y                                   if fast
FMix(x, x, y) -> x                                   if fast
FMix(0, x, y) -> FMul(x, y)                          if fast
Fma(x, y, 0) -> FMul(x, y)                           if fast
Fma(x, 1, y) -> FAdd(x, y)                           if fast
Fma(1, x, y) -> FAdd(x, y)                           if fast
Fma(x, 0, y) -> y                                    if fast
Fma(0, x, y) -> y                                    if fast
Pow(x, 1) -> x                                       if fast
Pow(x, 2) -> FMul(x, x)                              if fast
Pow(x, 0.5) -> Sqrt(x)                               if fast
Pow(2, x) -> Exp2(x)                                 if fast
Sqrt(Dot(x, x)) -> Length(x)                         if fast and once
Length(FSub(x, y)) -> Distance(x, y)                 if fast and once
Length(FNegate(x)) -> Length(x)                      if fast
Normalize(Normalize(x)) -> Normalize(x)              if fast
"""  # noqa: E501 - a rule is one line
