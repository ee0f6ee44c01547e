OpDecorate %Block Block
OpMemberDecorate %Block 0 Offset 0
OpMemberDecorate %Block 1 Offset 4
; Include: types
%1i = OpConstant %int 1
%Block = OpTypeStruct %int %float
