"""Find a field's line with PyYAML alone, as a second opinion."""

import yaml


def lines_along(node, path):
    """The line of the node, and of each step of the path for as long as the steps exist."""
    lines = [node.start_mark.line + 1]
    for step in path:
        if isinstance(node, yaml.MappingNode):
            steps = {key.value: (key, value) for key, value in node.value}
        elif isinstance(node, yaml.SequenceNode):
            steps = {str(position): (item, item) for position, item in enumerate(node.value)}
        else:
            break
        if str(step) not in steps:
            break
        start, node = steps[str(step)]
        lines.append(start.start_mark.line + 1)
    return lines
