"""Operations across the lanes of float vectors and matrices, built from those on one lane."""

from __future__ import annotations

import math

from spvopt.evaluate.floats import from_float, to_float
from spvopt.evaluate.reals import float_lane
from spvopt.evaluate.values import UNDEFINED, bits_of, members_of, scalars_of, vector_of
from spvopt.ir.constants import Value
from spvopt.spec.opcodes import Glsl, Op


class _Algebra:
    """Arithmetic on the bits of floats of one width. A matrix is a list of columns."""

    def __init__(self, width: int) -> None:
        self.width = width

    def apply(self, op: int, a: int, b: int = 0) -> int:
        return float_lane(op, self.width, a, b, 0)

    def times(self, a: int, b: int) -> int:
        return self.apply(Op.FMul, a, b)

    def minus(self, a: int, b: int) -> int:
        return self.apply(Op.FSub, a, b)

    def scaled(self, vector: list[int], factor: int) -> list[int]:
        return [self.times(lane, factor) for lane in vector]

    def difference(self, first: list[int], second: list[int]) -> list[int]:
        return [self.minus(first[lane], second[lane]) for lane in range(len(first))]

    def dot(self, first: list[int], second: list[int]) -> int:
        total = self.times(first[0], second[0])
        for lane in range(1, len(first)):
            total = self.apply(Op.FAdd, total, self.times(first[lane], second[lane]))
        return total

    def dots(self, vectors: list[list[int]], other: list[int]) -> Value:
        return tuple([self.dot(vector, other) for vector in vectors])

    def length(self, vector: list[int]) -> int:
        if len(vector) == 1:
            return self.apply(Glsl.FAbs, vector[0])
        return self.apply(Glsl.Sqrt, self.dot(vector, vector))

    def normalize(self, vector: list[int]) -> list[int]:
        length = self.length(vector)
        if length <= 0 or math.isinf(to_float(length, self.width)):
            return [UNDEFINED] * len(vector)
        return [self.apply(Op.FDiv, lane, length) for lane in vector]

    def cross(self, a: list[int], b: list[int]) -> list[int]:
        pairs = [(1, 2), (2, 0), (0, 1)]
        return [self.minus(self.times(a[i], b[j]), self.times(b[i], a[j])) for i, j in pairs]

    def face_forward(self, normal: list[int], incident: list[int], other: list[int]) -> list[int]:
        faces = self.apply(Op.FOrdLessThan, self.dot(other, incident), 0)
        if faces < 0:
            return [UNDEFINED] * len(normal)
        return normal if faces else [self.apply(Op.FNegate, lane) for lane in normal]

    def reflect(self, incident: list[int], normal: list[int]) -> list[int]:
        twice = self.times(from_float(2.0, self.width), self.dot(normal, incident))
        return self.difference(incident, self.scaled(normal, twice))

    def refract(self, incident: list[int], normal: list[int], eta: int) -> list[int]:
        one, cosine = from_float(1.0, self.width), self.dot(normal, incident)
        sine_squared = self.minus(one, self.times(cosine, cosine))
        k = self.minus(one, self.times(self.times(eta, eta), sine_squared))
        if self.apply(Op.FOrdLessThan, k, 0) == 1:
            return [0] * len(incident)
        bend = self.apply(Op.FAdd, self.times(eta, cosine), self.apply(Glsl.Sqrt, k))
        return self.difference(self.scaled(incident, eta), self.scaled(normal, bend))

    def cofactor(self, matrix: list[list[int]], column: int, row: int) -> int:
        rest = [each[:row] + each[row + 1 :] for each in matrix[:column] + matrix[column + 1 :]]
        minor = self.determinant(rest)
        return self.apply(Op.FNegate, minor) if (column + row) % 2 else minor

    def determinant(self, matrix: list[list[int]]) -> int:
        if len(matrix) == 1:
            return matrix[0][0]
        return self.dot(matrix[0], [self.cofactor(matrix, 0, row) for row in range(len(matrix))])

    def inverse(self, matrix: list[list[int]]) -> Value:
        determinant = self.determinant(matrix)
        if self.apply(Op.FOrdNotEqual, determinant, 0) != 1:
            determinant = UNDEFINED
        columns: list[Value] = []
        for column in range(len(matrix)):
            cofactors = [self.cofactor(matrix, row, column) for row in range(len(matrix))]
            columns.append(tuple([self.apply(Op.FDiv, each, determinant) for each in cofactors]))
        return tuple(columns)


def _columns(matrix: Value) -> list[list[int]]:
    return [scalars_of(column) for column in members_of(matrix)]


def rows_of(matrix: Value) -> list[list[int]]:
    columns = _columns(matrix)
    return [[column[row] for column in columns] for row in range(len(columns[0]))]


def matrix_operation(op: int, width: int, operands: list[Value]) -> Value:
    algebra, first, last = _Algebra(width), operands[0], operands[-1]
    if op == Op.MatrixTimesVector:
        return algebra.dots(rows_of(first), scalars_of(last))
    if op == Op.VectorTimesMatrix:
        return algebra.dots(_columns(last), scalars_of(first))
    if op == Op.MatrixTimesMatrix:
        rows = rows_of(first)
        return tuple([algebra.dots(rows, column) for column in _columns(last)])
    if op == Op.MatrixTimesScalar:
        return tuple([tuple(algebra.scaled(column, bits_of(last))) for column in _columns(first)])
    if op == Op.OuterProduct:
        return tuple([tuple(algebra.scaled(scalars_of(first), lane)) for lane in scalars_of(last)])
    if op == Glsl.Determinant:
        return algebra.determinant(_columns(first))
    return algebra.inverse(_columns(first))


def vector_operation(op: int, width: int, vectors: list[list[int]]) -> Value:
    algebra, first, last = _Algebra(width), vectors[0], vectors[-1]
    if op == Op.Dot:
        return algebra.dot(first, last)
    if op == Glsl.Length:
        return algebra.length(first)
    if op == Glsl.Distance:
        return algebra.length(algebra.difference(first, last))
    if op == Glsl.Normalize:
        return vector_of(algebra.normalize(first))
    if op == Glsl.Cross:
        return vector_of(algebra.cross(first, last))
    if op == Glsl.Reflect:
        return vector_of(algebra.reflect(first, last))
    if op == Glsl.FaceForward:
        return vector_of(algebra.face_forward(first, vectors[1], last))
    return vector_of(algebra.refract(first, vectors[1], last[0]))
