# Written by `skillexam init --ci`. It is yours to edit.
name: {{ name }}

on:
{%- if weekly %}
  schedule:
    - cron: "17 6 * * 1"
  workflow_dispatch:
{%- else %}
  # GitHub gives no secrets to a pull request from a fork, so there the exams are not run.
  pull_request:
{%- endif %}

permissions:
  contents: read

env:
  {{ SOURCE_COMMENT }}
  SKILLEXAM_SOURCE: {{ source }}

jobs:
  exams:
    runs-on: ubuntu-latest
    timeout-minutes: {% if weekly %}180{% else %}60{% endif %}
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          persist-credentials: false
          submodules: recursive

{{ install }}
{%- if !packages.is_empty() %}

      - name: Install the agent
        shell: bash
        run: cd "$RUNNER_TEMP" && npm install --global {{ packages.join(" ") }}
{%- endif %}
{%- if let Some(sandbox) = sandbox %}

      - name: Set up the sandbox
        shell: bash
        run: |
{{ sandbox }}
{%- endif %}

      - name: {% if weekly %}Audit, and run every exam{% else %}Examine what changed{% endif %}
        shell: bash
        working-directory: {{ folder }}
        env:
          # auto: run the exams if one of KEYS is set. Or always, or never.
          RUN_EXAMS: auto
          KEYS: {{ keys.join(" ") }}
{%- for key in keys %}
          {{ key }}: {{ "${{" }} secrets.{{ key }} {{ "}}" }}
{%- endfor %}
{%- if !judge_keys.is_empty() %}
          # Criteria that need a judge need one of these too.
{%- endif %}
{%- for key in judge_keys %}
          {{ key }}: {{ "${{" }} secrets.{{ key }} {{ "}}" }}
{%- endfor %}
{%- if !weekly %}
          BASE: {% raw %}origin/${{ github.base_ref }}{% endraw %}
{%- endif %}
        run: |
{{ script }}

      - uses: actions/upload-artifact@v6
        if: {% raw %}${{ !cancelled() }}{% endraw %}
        with:
          name: skillexam
          path: {% raw %}${{ runner.temp }}{% endraw %}/skillexam
          if-no-files-found: ignore

