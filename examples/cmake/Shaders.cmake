find_program(SPVOPT spvoptc REQUIRED)
find_program(GLSLANG NAMES glslang glslangValidator REQUIRED)

# add_shaders(<target> [HEADERS] FLAGS <flag>... SOURCES <file>...)
# Builds each NAME into <binary dir>/<target>/NAME.spv, or with HEADERS into NAME.h.
function(add_shaders target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "HEADERS" "" "FLAGS;SOURCES")
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}")
  set(suffix spv)
  if(arg_HEADERS)
    set(suffix h)
    list(APPEND arg_FLAGS --format=header)
  endif()
  set(outputs)
  foreach(source IN LISTS arg_SOURCES)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    cmake_path(GET source FILENAME name)
    set(compiled "${folder}/compiled/${name}.spv")
    set(optimized "${folder}/${name}.${suffix}")
    add_custom_command(
      OUTPUT "${compiled}"
      COMMAND "${CMAKE_COMMAND}" -E make_directory "${folder}/compiled"
      COMMAND "${GLSLANG}" --quiet -V "${source}" -o "${compiled}" --depfile "${compiled}.d"
      DEPENDS "${source}"
      DEPFILE "${compiled}.d"
      COMMENT "Building shader ${name}"
      VERBATIM)
    add_custom_command(
      OUTPUT "${optimized}"
      COMMAND "${SPVOPT}" ${arg_FLAGS} "${compiled}" -o "${optimized}"
      DEPENDS "${compiled}"
      COMMENT "Optimizing shader ${name}"
      VERBATIM)
    list(APPEND outputs "${optimized}")
  endforeach()
  add_custom_target(${target} ALL DEPENDS ${outputs})
endfunction()
