# For .github/workflows in a repository that holds election.toml, its data folder and forecaster's wheel.
# The steps are in docs/reference/deployment.md.
name: Results
on:
  schedule:
    - cron: "*/5 * * * *"
  workflow_dispatch:
permissions:
  contents: read
  pages: write
  id-token: write
concurrency: results # one run at a time, as each carries on from the last one's database
jobs:
  publish:
    runs-on: ubuntu-latest
    environment: github-pages
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/cache@v4
        with:
          path: |
            night.db*
            site/heartbeat.json
          key: night-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: night-
      - run: pip install ./*.whl
      - run: forecaster run election.toml --once
      - uses: actions/upload-pages-artifact@v3
        with:
          path: site
      - uses: actions/deploy-pages@v4
