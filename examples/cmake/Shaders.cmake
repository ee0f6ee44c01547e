find_program(SPVOPT spvopt REQUIRED)
find_program(GLSLANG NAMES glslang glslangValidator REQUIRED)

# add_shaders(<target> FLAGS <flag>... SOURCES <file>...)
# Builds each NAME into <binary dir>/<target>/NAME.spv.
function(add_shaders target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FLAGS;SOURCES")
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}")
  set(outputs)
  foreach(source IN LISTS arg_SOURCES)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    cmake_path(GET source FILENAME name)
    set(compiled "${folder}/compiled/${name}.spv")
    add_custom_command(
      OUTPUT "${folder}/${name}.spv"
      BYPRODUCTS "${compiled}"
      COMMAND "${CMAKE_COMMAND}" -E make_directory "${folder}/compiled"
      COMMAND "${GLSLANG}" --quiet -V "${source}" -o "${compiled}"
      COMMAND "${SPVOPT}" ${arg_FLAGS} "${compiled}" -o "${folder}/${name}.spv"
      DEPENDS "${source}"
      COMMENT "Building shader ${name}"
      VERBATIM)
    list(APPEND outputs "${folder}/${name}.spv")
  endforeach()
  add_custom_target(${target} ALL DEPENDS ${outputs})
endfunction()
