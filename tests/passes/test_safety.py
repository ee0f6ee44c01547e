"""--graphics-robust-access and half precision, by running the result."""

import struct

from hypothesis import given
from hypothesis import strategies as st
from support.modules import assembled

import spvopt
from spvopt.interpret.single import Runner

# Reads data[i].pair[j].lanes[k] and a local array, and writes back through the same indexes.
INDEXING = assembled("""
; Version: 1.3
; Include: compute
OpDecorate %indexes DescriptorSet 0
OpDecorate %indexes Binding 0
OpDecorate %buffer DescriptorSet 0
OpDecorate %buffer Binding 1
OpDecorate %index_block Block
OpMemberDecorate %index_block 0 Offset 0
OpDecorate %block Block
OpMemberDecorate %block 0 Offset 0
OpDecorate %data ArrayStride 16
OpDecorate %pair ArrayStride 8
OpDecorate %count SpecId 0
; Include: types
%zero = OpConstant %int 0
%one = OpConstant %int 1
%two = OpConstant %int 2
%count = OpSpecConstant %int 3
%v2int = OpTypeVector %int 2
%v3int = OpTypeVector %int 3
%pair = OpTypeArray %v2int %two
%data = OpTypeRuntimeArray %pair
%block = OpTypeStruct %data
%index_block = OpTypeStruct %v3int
%scratch = OpTypeArray %int %count
%block_pointer = OpTypePointer StorageBuffer %block
%data_pointer = OpTypePointer StorageBuffer %data
%index_pointer = OpTypePointer StorageBuffer %index_block
%int_pointer = OpTypePointer StorageBuffer %int
%scratch_pointer = OpTypePointer Function %scratch
%local_int = OpTypePointer Function %int
%indexes = OpVariable %index_pointer StorageBuffer
%buffer = OpVariable %block_pointer StorageBuffer
%main = OpFunction %void None %void_function
%entry = OpLabel
%local = OpVariable %scratch_pointer Function
%all = OpLoad %index_block %indexes
%i = OpCompositeExtract %int %all 0 0
%j = OpCompositeExtract %int %all 0 1
%k = OpCompositeExtract %int %all 0 2
%array = OpAccessChain %data_pointer %buffer %zero
%lane = OpAccessChain %int_pointer %array %i %j %k
%old = OpLoad %int %lane
%slot = OpAccessChain %local_int %local %i
OpStore %slot %old
%kept = OpLoad %int %slot
%new = OpIAdd %int %kept %one
OpStore %lane %new
OpReturn
OpFunctionEnd
""")
indexes = st.one_of(st.integers(-2, 5), st.sampled_from([-(2**31), 2**31 - 1, 2**28, 2**16]))


def test_wild_indexes_leave_the_buffer_without_the_pass():
    assert Runner(INDEXING).run({(0, 0): [9, 0, 0], (0, 1): [0] * 8}).out_of_bounds


@given(indexes, indexes, indexes, st.integers(1, 4), st.integers(1, 4), st.booleans())
def test_wild_indexes_reach_the_nearest_element(i, j, k, length, count, optimized):
    flags = ["--graphics-robust-access", *["-O"] * optimized]
    outcome = Runner(spvopt.optimize(INDEXING, flags)).run(
        {(0, 0): [i, j, k], (0, 1): [0] * 4 * length}, spec_constants={0: count}
    )
    assert outcome.out_of_bounds == []
    nearest = 4 * min(max(i, 0), length - 1) + 2 * min(max(j, 0), 1) + min(max(k, 0), 1)
    assert outcome.buffers[0, 1] == [int(at == nearest) for at in range(4 * length)]


def test_relaxed_arithmetic_rounds_to_half_precision():
    binary = assembled("""
        ; Version: 1.3
        ; Include: compute
        OpDecorate %buffer DescriptorSet 0
        OpDecorate %buffer Binding 0
        OpDecorate %block Block
        OpMemberDecorate %block 0 Offset 0
        ; Include: types
        %zero = OpConstant %int 0
        %block = OpTypeStruct %float
        %block_pointer = OpTypePointer StorageBuffer %block
        %float_pointer = OpTypePointer StorageBuffer %float
        %buffer = OpVariable %block_pointer StorageBuffer
        %main = OpFunction %void None %void_function
        %entry = OpLabel
        %member = OpAccessChain %float_pointer %buffer %zero
        %x = OpLoad %float %member
        %sum = OpFAdd %float %x %x
        OpStore %member %sum
        OpReturn
        OpFunctionEnd""")

    def bits(number):
        return list(struct.unpack("I", struct.pack("f", number)))

    halved = spvopt.optimize(binary, ["--relax-float-ops", "--convert-relaxed-to-half"])
    start = {(0, 0): bits(1 + 2**-12)}
    assert Runner(binary).run(start).buffers[0, 0] == bits(2 + 2**-11)
    assert Runner(halved).run(start).buffers[0, 0] == bits(2)
