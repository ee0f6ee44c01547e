# Source this with bash, on Debian: it installs the programs that the tests compare with, once.
spvopt_tools=${SPV_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/spvopt-tools}

# apt_install PATH_OR_PROGRAM PACKAGE...: the packages, unless the first argument is there already.
apt_install() {
  [ -e "$1" ] || command -v "$1" >/dev/null || {
    apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "${@:2}" >/dev/null
  }
}

# Each has a prefix of its own, because they pin different versions of spirv-tools.
conda_install() {
  [ -d "$spvopt_tools/${1%=*}/conda-meta" ] ||
    micromamba create -y -q -p "$spvopt_tools/${1%=*}" -c conda-forge "$1"
}

for package in spirv-tools=2026.4 glslang shaderc mesa-lavapipe; do
  conda_install "$package"
done
apt_install spirv-cross spirv-cross
apt_install "/usr/lib/$(uname -m)-linux-gnu/libvulkan.so.1" libvulkan1

export PATH=$spvopt_tools/spirv-tools/bin:$spvopt_tools/glslang/bin:$spvopt_tools/shaderc/bin:$PATH
VK_DRIVER_FILES=$spvopt_tools/mesa-lavapipe/share/vulkan/icd.d/lvp_icd.$(uname -m).json
export VK_DRIVER_FILES
