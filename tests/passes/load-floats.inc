%pa = OpAccessChain %buffer_float %data %uint_0
%pb = OpAccessChain %buffer_float %data %uint_1
%result = OpAccessChain %buffer_float %data %uint_2
%a = OpLoad %float %pa
%b = OpLoad %float %pb
