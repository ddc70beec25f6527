import json

import pytest

from plugins.module_utils._base.errors import InputError
from plugins.plugin_utils._contexts import find_kubeconfigs, hosts_of, read_contexts


def kubeconfig(path, **clusters_by_context):
    path.parent.mkdir(parents=True, exist_ok=True)
    config = {
        "contexts": [{"name": name, "context": {"cluster": on}} for name, on in clusters_by_context.items()],
        "clusters": [{"name": on, "cluster": {"server": f"https://{on}"}} for on in clusters_by_context.values()],
        "current-context": next(iter(clusters_by_context)),
    }
    path.write_text(json.dumps(config))
    return path


def hosts(folder, patterns, name_from="context"):
    contexts = [context for path in find_kubeconfigs(patterns, str(folder)) for context in read_contexts(path)]
    return {host: context.name for host, context in hosts_of(contexts, name_from).items()}


def test_the_files_of_the_environment_are_merged_and_the_first_wins(tmp_path, monkeypatch):
    paths = [kubeconfig(tmp_path / "a", one="x"), tmp_path / "absent", kubeconfig(tmp_path / "b", one="y", two="y")]
    monkeypatch.setenv("KUBECONFIG", ":".join(map(str, paths)))
    assert hosts(tmp_path, [], "cluster") == {"x": "one", "y": "two"}


def test_one_host_for_each_cluster(tmp_path):
    kubeconfig(tmp_path / "config", shop="x", bank="x", other="y")
    assert hosts(tmp_path, ["config"], "cluster") == {"x": "shop", "y": "other"}


def test_the_installers_files_all_say_admin(tmp_path):
    for name in ("east", "west"):
        kubeconfig(tmp_path / name / "auth" / "kubeconfig", admin=name, spare=name)
    with pytest.raises(InputError, match="would both be the host admin: set name_from"):
        hosts(tmp_path, ["*/auth/kubeconfig"])
    assert hosts(tmp_path, ["*/auth/kubeconfig"], "file") == {"east": "admin", "west": "admin"}


@pytest.mark.parametrize(
    ("content", "message"),
    [(None, "no kubeconfig matches"), ("users: [{token: hush", "not a valid"), ("contexts: [7]", "no context")],
)
def test_a_bad_file_is_named_and_not_quoted(tmp_path, content, message):
    if content:
        (tmp_path / "config").write_text(content)
    with pytest.raises(InputError, match=message) as refused:
        hosts(tmp_path, ["config"])
    assert "hush" not in str(refused.value)
