%pa = OpAccessChain %buffer_uint %data %uint_0
%pb = OpAccessChain %buffer_uint %data %uint_1
%result = OpAccessChain %buffer_uint %data %uint_2
%a = OpLoad %uint %pa
%b = OpLoad %uint %pb
