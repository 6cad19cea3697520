"""Session settings, spelled as each API wants them."""

from dmlcheck.runtime.providers import Settings


def spellings(settings: Settings) -> list[str]:
    lines = []
    if not settings.optimise:
        lines += [
            "Python: options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL",
            "C#: options.GraphOptimizationLevel = GraphOptimizationLevel.ORT_DISABLE_ALL;",
            "C++: options.SetGraphOptimizationLevel(ORT_DISABLE_ALL);",
        ]
    for key, value in settings.config.items():
        lines += [
            f'Python: options.add_session_config_entry("{key}", "{value}")',
            f'C#: options.AddSessionConfigEntry("{key}", "{value}");',
            f'C++: options.AddConfigEntry("{key}", "{value}");',
        ]
    for key, value in settings.options.items():
        lines += [
            f'Python: providers=[("DmlExecutionProvider", {{"{key}": "{value}"}})]',
            f'C#: options.AppendExecutionProvider("DML", '
            f'new Dictionary<string, string> {{ ["{key}"] = "{value}" }});',
            f'C++: options.AppendExecutionProvider("DML", {{{{"{key}", "{value}"}}}});',
        ]
    return lines
