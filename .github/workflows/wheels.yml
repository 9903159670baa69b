# Builds and tests one abi3 wheel for each platform, and builds the sdist. It publishes nothing.
name: wheels

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheel:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-latest, macos-15-intel, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: PyO3/maturin-action@v1
        with:
          args: --release --locked --out dist
          manylinux: auto
      - name: Run the commands from the wheel
        shell: bash
        run: |
          pip install dist/*.whl
          cd "$RUNNER_TEMP"
          python -c "from sklearn.datasets import load_wine; load_wine(as_frame=True).frame.to_csv('wine.csv', index=False)"
          antlearn panel wine.csv --out panel
          antlearn predict panel wine.csv --probabilities
          antlearn select wine.csv --out selected
          antlearn stack wine.csv --max-time 30 --jobs 2
      - name: Run the quick tests on the wheel
        shell: bash
        run: |
          pip install pytest hypothesis polars
          pytest tests/colony tests/evaluators tests/panels/test_booster.py tests/panels/test_ridge.py \
            tests/test_released.py tests/test_saving.py tests/test_windows.py
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.os }}
          path: dist

  sdist:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: PyO3/maturin-action@v1
        with:
          command: sdist
          args: --out dist
      - uses: actions/upload-artifact@v4
        with:
          name: sdist
          path: dist
