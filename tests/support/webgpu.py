"""Running modules in wgpu, whose translator reads SPIR-V more narrowly than a driver does."""

import functools
import os
import struct

from support.tools import unavailable


@functools.cache
def device():
    os.environ["WGPU_BACKEND_TYPE"] = "Vulkan"
    try:
        import wgpu

        return wgpu.gpu.request_adapter_sync().request_device_sync()
    except (ImportError, RuntimeError) as error:
        return unavailable(f"wgpu has no device: {error}")


def translated(binary):
    """Raises if wgpu refuses the module."""
    return device().create_shader_module(code=binary)


def computed(binary, words):
    """The words of buffer 0 after one workgroup."""
    gpu, layout = device(), f"<{len(words)}I"
    buffer = gpu.create_buffer_with_data(data=struct.pack(layout, *words), usage="STORAGE|COPY_SRC")
    pipeline = gpu.create_compute_pipeline(
        layout="auto", compute={"module": translated(binary), "entry_point": "main"}
    )
    bindings = gpu.create_bind_group(
        layout=pipeline.get_bind_group_layout(0),
        entries=[{"binding": 0, "resource": {"buffer": buffer}}],
    )
    encoder = gpu.create_command_encoder()
    commands = encoder.begin_compute_pass()
    commands.set_pipeline(pipeline)
    commands.set_bind_group(0, bindings)
    commands.dispatch_workgroups(1)
    commands.end()
    gpu.queue.submit([encoder.finish()])
    return struct.unpack(layout, gpu.queue.read_buffer(buffer))
