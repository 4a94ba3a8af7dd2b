      - name: Find the commit to build, if the source is a git URL
        id: skillexam-source
        shell: bash
        run: |
{{ cache_key }}
{% raw %}
      - uses: actions/cache/restore@v5
        id: skillexam-cache
        if: steps.skillexam-source.outputs.key
        with:
          key: ${{ steps.skillexam-source.outputs.key }}
          path: ${{ runner.temp }}/skillexam-install/bin

      - name: Install skillexam
        shell: bash
        env:
          COMMIT: ${{ steps.skillexam-source.outputs.commit }}
        run: |{% endraw %}
{{ install }}
{% raw %}
      # Saved now, before any program of a pull request's has run.
      - uses: actions/cache/save@v5
        if: steps.skillexam-source.outputs.key && steps.skillexam-cache.outputs.cache-hit != 'true'
        with:
          key: ${{ steps.skillexam-source.outputs.key }}
          path: ${{ runner.temp }}/skillexam-install/bin{% endraw %}
