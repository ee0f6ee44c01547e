"""Vulkan's built-in variables.

A row is `Names: type, in STAGES, out STAGES, VUIDs`. The type is in signature_table.py's notation.
A final `^` lets a variable hold an array of it, with an element for each vertex or primitive. The
VUIDs are for the stage, the storage class and the type, and `-` is none. Where the storage class
has three, they are for a stage that only writes it, one that only reads it, and any other.
"""

from spvopt.hints import Final

BUILT_INS: Final = """
Position: float32x4^, in arrayed, out vertex arrayed mesh, 04318 04319/-/04320 04321
PointSize: float32^, in arrayed nv, out vertex arrayed mesh, 04314 04315/-/04316 04317
ClipDistance: float32[N]^, in arrayed fragment, out vertex arrayed mesh,
  04187 04188/04189/04190 04191
CullDistance: float32[N]^, in arrayed fragment, out vertex arrayed mesh,
  04196 04197/04198/04199 04200
PrimitiveId: int32^, in arrayed fragment intersection hit, out geometry mesh,
  04330 04336/04334/04335 04337
Layer: int32^, in fragment, out vertex evaluation geometry mesh, 04272 04274/04275/- 04276
ViewportIndex: int32^, in fragment, out vertex evaluation geometry mesh, 04404 04406/04407/- 04408
PrimitiveShadingRateKHR: int32^, in, out vertex geometry mesh, 04484 04485 04486
ViewIndex: int32, in all -compute, out, 04401 04402 04403
DeviceIndex: int32, in all, out, - 04205 04206

VertexIndex: int32, in vertex, out, 04398 04399 04400
InstanceIndex: int32, in vertex, out, 04263 04264 04265
BaseInstance: int32, in vertex, out, 04181 04182 04183
BaseVertex: int32, in vertex, out, 04184 04185 04186
DrawIndex: int32, in vertex task mesh, out, 04207 04208 04209
InvocationId: int32, in control geometry, out, 04257 04258 04259
PatchVertices: int32, in control evaluation, out, 04308 04309 04310
TessCoord: float32x3, in evaluation, out, 04387 04388 04389
TessLevelOuter: float32[4], in evaluation, out control, 04390 04391/04392/- 04393
TessLevelInner: float32[2], in evaluation, out control, 04394 04395/04396/- 04397

FragCoord: float32x4, in fragment, out, 04210 04211 04212
FragDepth: float32, in, out fragment, 04213 04214 04215
FragInvocationCountEXT: int32, in fragment, out, 04217 04218 04219
FragSizeEXT: int32x2, in fragment, out, 04220 04221 04222
FragStencilRefEXT: int, in, out fragment, 04223 04224 04225
FrontFacing: bool, in fragment, out, 04229 04230 04231
FullyCoveredEXT: bool, in fragment, out, 04232 04233 04234
HelperInvocation: bool, in fragment, out, 04239 04240 04241
PointCoord: float32x2, in fragment, out, 04311 04312 04313
SampleId: int32, in fragment, out, 04354 04355 04356
SampleMask: int32[N], in fragment, out fragment, 04357 04358 04359
SamplePosition: float32x2, in fragment, out, 04360 04361 04362
ShadingRateKHR: int32, in fragment, out, 04490 04491 04492
BaryCoordKHR: float32x3, in fragment, out, 04154 04155 04156
BaryCoordNoPerspKHR: float32x3, in fragment, out, 04160 04161 04162
TileOffsetQCOM: uint32x2, in fragment compute, out, 10626 10627 10628
TileDimensionQCOM: uint32x3, in fragment compute, out, 10629 10630 10631
TileApronSizeQCOM: uint32x2, in fragment compute, out, 10632 10633 10634

GlobalInvocationId: int32x3, in compute task mesh, out, 04236 04237 04238
LocalInvocationId: int32x3, in compute task mesh, out, 04281 04282 04283
LocalInvocationIndex: int32, in compute task mesh, out, 04284 04285 04286
NumWorkgroups: int32x3, in compute task mesh, out, 04296 04297 04298
WorkgroupId: int32x3, in compute task mesh, out, 04422 04423 04424
WorkgroupSize: int32x3, in compute task mesh, out, 04425 04426 04427
NumSubgroups: int32, in compute task mesh, out, 04293 04294 04295
SubgroupId: int32, in compute task mesh, out, 04367 04368 04369
SubgroupEqMask: int32x4, in all, out, - 04370 04371
SubgroupGeMask: int32x4, in all, out, - 04372 04373
SubgroupGtMask: int32x4, in all, out, - 04374 04375
SubgroupLeMask: int32x4, in all, out, - 04376 04377
SubgroupLtMask: int32x4, in all, out, - 04378 04379
SubgroupLocalInvocationId: int32, in all, out, - 04380 04381
SubgroupSize: int32, in all, out, - 04382 04383
SMCountNV: int32, in all, out, - 04363 04364
SMIDNV: int32, in all, out, - 04365 04366
WarpsPerSMNV: int32, in all, out, - 04418 04419
WarpIDNV: int32, in all, out, - 04420 04421
CoreCountARM: int32, in all, out, - 07595 07596
CoreMaxIDARM: int32, in all, out, - 07597 07598
CoreIDARM: int32, in all, out, - 07599 07600
WarpMaxIDARM: int32, in all, out, - 07601 07602
WarpIDARM: int32, in all, out, - 07603 07604

CullPrimitiveEXT: bool^, in, out mesh -nv, 07034 07035 07036
PrimitivePointIndicesEXT: int32[N], in, out mesh -nv, 07041 07043 07044
PrimitiveLineIndicesEXT: int32x2[N], in, out mesh -nv, 07047 07049 07050
PrimitiveTriangleIndicesEXT: int32x3[N], in, out mesh -nv, 07053 07055 07056

LaunchIdKHR: int32x3, in rays, out, 04266 04267 04268
LaunchSizeKHR: int32x3, in rays, out, 04269 04270 04271
CullMaskKHR: int32, in intersection hit miss, out, 06735 06736 06737
IncomingRayFlagsKHR: int32, in intersection hit miss, out, 04248 04249 04250
RayTmaxKHR: float32, in intersection hit miss, out, 04348 04349 04350
RayTminKHR: float32, in intersection hit miss, out, 04351 04352 04353
WorldRayDirectionKHR: float32x3, in intersection hit miss, out, 04428 04429 04430
WorldRayOriginKHR: float32x3, in intersection hit miss, out, 04431 04432 04433
InstanceCustomIndexKHR: int32, in intersection hit, out, 04251 04252 04253
InstanceId: int32, in intersection hit, out, 04254 04255 04256
RayGeometryIndexKHR: int32, in intersection hit, out, 04345 04346 04347
ObjectRayDirectionKHR: float32x3, in intersection hit, out, 04299 04300 04301
ObjectRayOriginKHR: float32x3, in intersection hit, out, 04302 04303 04304
ObjectToWorldKHR: float32x3x4, in intersection hit, out, 04305 04306 04307
WorldToObjectKHR: float32x3x4, in intersection hit, out, 04434 04435 04436
HitKindKHR: int32, in hit, out, 04242 04243 04244
HitTNV: float32, in hit, out, 04245 04246 04247
HitTriangleVertexPositionsKHR: float32x3[3], in hit, out, 08747 08748 08749
"""
