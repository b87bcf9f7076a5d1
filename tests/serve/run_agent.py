"""Run a real coding agent through the proxy, and print what happened as JSON.

    unshare --net --map-root-user python -m tests.serve.run_agent claude|codex PROGRAM FOLDER

The agent gets a new home, a dummy key and no other environment. It must have no network but
loopback, on which the upstream is a script: call one tool, then say what it returned.
"""

import itertools
import json
import socket
import subprocess
import sys
import time
from pathlib import Path

import autopyverifier as apv
from autopyverifier.serve._proxy._respond import QUIET_SECONDS
from tests.docs import fences
from tests.fakes import FakeServer, Raw, scoring
from tests.fakes.agents import message, response
from tests.serve.running import proxying
from tests.waiting import PATIENCE

NOTE = "The boat is called Marigold."
PROMPT = "Read note.txt and name the boat."


def scripted(reply, read):
    """One candidate in three is right. The answer comes late, so its stream is kept alive."""
    numbers = itertools.count()

    def handler(request):
        number = next(numbers)
        if "count_tokens" in request.path:
            return Raw(200, {"input_tokens": 10})
        if NOTE not in json.dumps(request.body):
            return reply("I will read it.", read, number=number)
        time.sleep(2 * QUIET_SECONDS)
        return reply(NOTE if number % 3 == 1 else "I cannot tell.", number=number)

    return handler


def documented(language, url):
    [code] = [fence.code for fence in fences("docs/agents.md") if fence.language == language]
    return code.replace("http://127.0.0.1:8000", url)


def claude(program, home, url):
    settings = json.loads(documented("json", url))
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").write_text(json.dumps(settings))
    return [program, "--print", PROMPT], {"ANTHROPIC_API_KEY": "a-dummy-key"}


def codex(program, home, url):
    (home / ".codex").mkdir()
    (home / ".codex/config.toml").write_text(documented("toml", url))
    return [program, "exec", "--skip-git-repo-check", PROMPT], {"OPENAI_API_KEY": "a-dummy-key"}


def main(name, program, folder):
    if [interface for _, interface in socket.if_nameindex()] != ["lo"]:
        sys.exit("This runs only in a network namespace that has nothing but loopback.")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    home, work = Path(folder, "home"), Path(folder, "work")
    home.mkdir()
    work.mkdir()
    (work / "note.txt").write_text(NOTE)
    if name == "claude":
        prepare, handler = claude, scripted(message, ("Read", {"file_path": f"{work}/note.txt"}))
    else:
        read = 'text(await tools.exec_command({cmd: "/bin/cat note.txt"}))'
        prepare, handler = codex, scripted(response, ("exec", read))
    likes_the_answer = scoring(lambda output, request: 0.9 if NOTE in output else 0.1)
    with FakeServer(handler) as upstream, FakeServer(likes_the_answer) as model:
        judge = apv.Judge("judge", base_url=model.url, cache=False)
        with proxying(upstream.url, judge=judge) as call:
            command, key = prepare(program, home, call.url)
            done = subprocess.run(
                command,
                cwd=work,
                env={"HOME": str(home), **key},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                timeout=PATIENCE,
            )
            page = call("/live.json").body
    requests = [vars(request) for request in upstream.requests]
    outcome = {"status": done.returncode, "out": done.stdout, "err": done.stderr}
    json.dump({**outcome, "page": page, "requests": requests}, sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
