# A GitHub Actions workflow, for .github/workflows/ of a project that has its GLSL in shaders/
# and spvopt as a submodule in tools/spvopt.
name: shaders
on: [push, pull_request]

jobs:
  optimize:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: true
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"

      # Compiling spvopt takes minutes, so the wheel is kept until its sources change.
      - id: wheel
        uses: actions/cache@v4
        with:
          path: wheels
          key: spvopt-${{ runner.os }}-3.12-${{ hashFiles('tools/spvopt/spvopt/**', 'tools/spvopt/setup.py') }}
      - if: steps.wheel.outputs.cache-hit != 'true'
        run: pip wheel --no-deps --wheel-dir wheels ./tools/spvopt
      - run: pip install wheels/*.whl

      - name: Compile
        run: |
          sudo apt-get update && sudo apt-get install -y glslang-tools
          mkdir compiled
          shopt -s nullglob
          for source in shaders/*.{vert,tesc,tese,geom,frag,comp}; do
            glslangValidator --quiet -V "$source" -o "compiled/$(basename "$source").spv"
          done
      - name: Optimize, and check the results by running them
        run: spvopt batch -O --verify compiled --out-dir optimized --timeout 60 --json > report.json

      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: shaders
          path: |
            optimized
            report.json
