# Compiles GLSL with glslang and optimizes it with spvopt:
#     cmake -S examples/cmake -B build/shaders && cmake --build build/shaders
cmake_minimum_required(VERSION 3.20)
project(shaders LANGUAGES NONE)

include(Shaders.cmake)

add_shaders(shaders
  FLAGS -O
  SOURCES ../blur.comp ../lighting.frag ../skinning.vert)
