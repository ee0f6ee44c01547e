"""Reads that care where and in which lanes they run: descriptors, textures, subgroups."""

from support.programs.expressions import expression, index
from support.programs.writer import Pointer


def _bound(w, id, type, storage, binding):
    if id not in w.globals:
        w.global_variable(id, type, storage)
        w.decorations += [f"OpDecorate {id} DescriptorSet 0", f"OpDecorate {id} Binding {binding}"]
    return Pointer(id, type, storage)


def from_descriptor_array(w):
    w.declare("%tables_type", "OpTypeArray %Parameters %uint_4")
    tables = _bound(w, "%tables", "tables_type", "Uniform", 4)
    return w.load(w.chain(tables, "uint", index(w, 4), w.uint(w.below(2))))


def from_texture(w):
    """A fetch, or a sample through a separate sampler, from one of an array of images."""
    w.declare("%image", "OpTypeImage %uint 2D 0 0 0 1 Unknown")
    w.declare("%images_type", "OpTypeArray %image %uint_4")
    images = _bound(w, "%images", "images_type", "UniformConstant", 5)
    with w.scope():  # only data may be used again
        image = w.load(w.chain(images, "image", index(w, 4)))
        if w.chance(2):
            w.declare("%uvec2", "OpTypeVector %uint 2")
            at = w.value("CompositeConstruct", "uvec2", index(w, 2), w.uint(0))
            texel = w.value("ImageFetch", "vec", image, at, "Lod", w.uint(0))
        else:
            w.declare("%sampler", "OpTypeSampler")
            w.declare("%sampled", "OpTypeSampledImage %image")
            w.declare("%vec2", "OpTypeVector %float 2")
            sampler = w.load(_bound(w, "%point", "sampler", "UniformConstant", 6))
            pair = w.value("SampledImage", "sampled", image, sampler)
            at, level = (w.declare(f"%null_{t}", f"OpConstantNull %{t}") for t in ("vec2", "float"))
            texel = w.value("ImageSampleExplicitLod", "vec", pair, at, "Lod", level)
    return w.value("CompositeExtract", "uint", texel, w.below(4))


def from_subgroup(w):
    if w.version == "1.0":
        return from_descriptor_array(w)
    w.capabilities.add("GroupNonUniformArithmetic")
    op = w.pick(["GroupNonUniformIAdd", "GroupNonUniformUMax"])
    return w.value(
        op, "uint", w.uint(3), w.pick(["Reduce", "InclusiveScan"]), expression(w, "uint")
    )


READS = [from_descriptor_array, from_texture, from_subgroup]
