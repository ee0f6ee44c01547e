"""Rules of booleans, comparisons and selects."""

from spvopt.hints import Final

RULES: Final = """
LogicalNot(LogicalNot(p)) -> p
# `a || b` branches on !a and also uses a. A second comparison would hide that they are opposites.
LogicalNot(IEqual(x, y)) -> INotEqual(x, y)                      if once
LogicalNot(INotEqual(x, y)) -> IEqual(x, y)                      if once
LogicalNot(ULessThan(x, y)) -> UGreaterThanEqual(x, y)           if once
LogicalNot(ULessThanEqual(x, y)) -> UGreaterThan(x, y)           if once
LogicalNot(UGreaterThan(x, y)) -> ULessThanEqual(x, y)           if once
LogicalNot(UGreaterThanEqual(x, y)) -> ULessThan(x, y)           if once
LogicalNot(SLessThan(x, y)) -> SGreaterThanEqual(x, y)           if once
LogicalNot(SLessThanEqual(x, y)) -> SGreaterThan(x, y)           if once
LogicalNot(SGreaterThan(x, y)) -> SLessThanEqual(x, y)           if once
LogicalNot(SGreaterThanEqual(x, y)) -> SLessThan(x, y)           if once
LogicalNot(FOrdEqual(x, y)) -> FUnordNotEqual(x, y)              if once
LogicalNot(FUnordNotEqual(x, y)) -> FOrdEqual(x, y)              if once
# wgpu reads an unordered < as an ordered one, so a NaN would take the other branch.
LogicalNot(FOrdLessThan(x, y)) -> FUnordGreaterThanEqual(x, y)   if fast and once
LogicalNot(FOrdLessThanEqual(x, y)) -> FUnordGreaterThan(x, y)   if fast and once
LogicalNot(FOrdGreaterThan(x, y)) -> FUnordLessThanEqual(x, y)   if fast and once
LogicalNot(FOrdGreaterThanEqual(x, y)) -> FUnordLessThan(x, y)   if fast and once
LogicalNot(LogicalEqual(p, q)) -> LogicalNotEqual(p, q)          if once
LogicalNot(LogicalNotEqual(p, q)) -> LogicalEqual(p, q)          if once

LogicalAnd(p, true) -> p
LogicalAnd(p, false) -> false
LogicalAnd(p, p) -> p
LogicalAnd(p, LogicalNot(p)) -> false
LogicalAnd(LogicalOr(p, q), q) -> q
LogicalAnd(LogicalNot(p), LogicalNot(q)) -> LogicalNot(LogicalOr(p, q))   if once
LogicalOr(p, false) -> p
LogicalOr(p, true) -> true
LogicalOr(p, p) -> p
LogicalOr(p, LogicalNot(p)) -> true
LogicalOr(LogicalAnd(p, q), q) -> q
LogicalOr(LogicalAnd(LogicalNot(p), q), p) -> LogicalOr(p, q)
LogicalOr(LogicalNot(p), LogicalNot(q)) -> LogicalNot(LogicalAnd(p, q))   if once
LogicalEqual(p, true) -> p
LogicalEqual(p, false) -> LogicalNot(p)
LogicalEqual(p, p) -> true
LogicalEqual(LogicalNot(p), q) -> LogicalNotEqual(p, q)
LogicalNotEqual(p, false) -> p
LogicalNotEqual(p, true) -> LogicalNot(p)
LogicalNotEqual(p, p) -> false
LogicalNotEqual(LogicalNot(p), q) -> LogicalEqual(p, q)

IEqual(x, x) -> true
IEqual(x, y) -> false                                          if differ(x, y)
IEqual(IAdd(x, c), d) -> IEqual(x, ISub(d, c))                 if once
IEqual(ISub(x, y), 0) -> IEqual(x, y)
IEqual(BitwiseXor(x, c), d) -> IEqual(x, BitwiseXor(c, d))     if once
IEqual(Select(p, c, d), c) -> p                                if alike and INotEqual(c, d)
IEqual(Select(p, c, d), d) -> LogicalNot(p)                    if alike and INotEqual(c, d)
INotEqual(x, x) -> false
INotEqual(x, y) -> true                                        if differ(x, y)
INotEqual(IAdd(x, c), d) -> INotEqual(x, ISub(d, c))           if once
INotEqual(ISub(x, y), 0) -> INotEqual(x, y)
INotEqual(BitwiseXor(x, c), d) -> INotEqual(x, BitwiseXor(c, d))   if once
INotEqual(Select(p, c, d), d) -> p                             if alike and INotEqual(c, d)
INotEqual(Select(p, c, d), c) -> LogicalNot(p)                 if alike and INotEqual(c, d)
ULessThan(x, x) -> false
ULessThanEqual(x, x) -> true
UGreaterThan(x, x) -> false
UGreaterThanEqual(x, x) -> true
SLessThan(x, x) -> false
SLessThanEqual(x, x) -> true
SGreaterThan(x, x) -> false
SGreaterThanEqual(x, x) -> true
ULessThan(x, y) -> true                                        if ult(x, y)
ULessThan(x, y) -> false                                       if ule(y, x)
ULessThanEqual(x, y) -> true                                   if ule(x, y)
ULessThanEqual(x, y) -> false                                  if ult(y, x)
UGreaterThan(x, y) -> true                                     if ult(y, x)
UGreaterThan(x, y) -> false                                    if ule(x, y)
UGreaterThanEqual(x, y) -> true                                if ule(y, x)
UGreaterThanEqual(x, y) -> false                               if ult(x, y)
SLessThan(x, y) -> true                                        if slt(x, y)
SLessThan(x, y) -> false                                       if sle(y, x)
SLessThanEqual(x, y) -> true                                   if sle(x, y)
SLessThanEqual(x, y) -> false                                  if slt(y, x)
SGreaterThan(x, y) -> true                                     if slt(y, x)
SGreaterThan(x, y) -> false                                    if sle(x, y)
SGreaterThanEqual(x, y) -> true                                if sle(y, x)
SGreaterThanEqual(x, y) -> false                               if slt(x, y)
FOrdLessThan(x, x) -> false
FOrdGreaterThan(x, x) -> false
FOrdLessThan(FClamp(x, c, d), e) -> true                       if finite and FOrdLessThan(d, e)
FOrdLessThan(FClamp(x, c, d), e) -> false                      if finite and FOrdLessThanEqual(e, c)
FOrdLessThanEqual(FClamp(x, c, d), e) -> true                  if finite and FOrdLessThanEqual(d, e)
FOrdLessThanEqual(FClamp(x, c, d), e) -> false                 if finite and FOrdLessThan(e, c)
FOrdGreaterThan(FClamp(x, c, d), e) -> true                    if finite and FOrdLessThan(e, c)
FOrdGreaterThan(FClamp(x, c, d), e) -> false                   if finite and FOrdLessThanEqual(d, e)
FOrdGreaterThanEqual(FClamp(x, c, d), e) -> true               if finite and FOrdLessThanEqual(e, c)
FOrdGreaterThanEqual(FClamp(x, c, d), e) -> false              if finite and FOrdLessThan(d, e)

Select(LogicalNot(p), x, y) -> Select(p, y, x)
Select(p, true, false) -> p                                    if alike
Select(p, false, true) -> LogicalNot(p)                        if alike
Select(p, q, false) -> LogicalAnd(p, q)                        if alike and unpoisoned(q)
Select(p, true, q) -> LogicalOr(p, q)                          if alike and unpoisoned(q)
Select(p, q, p) -> LogicalAnd(p, q)                            if unpoisoned(q)
Select(p, p, q) -> LogicalOr(p, q)                             if unpoisoned(q)
Select(p, Select(p, x, y), z) -> Select(p, x, z)
Select(p, x, Select(p, y, z)) -> Select(p, x, z)
Select(IEqual(x, y), x, y) -> y
Select(INotEqual(x, y), x, y) -> x
"""
