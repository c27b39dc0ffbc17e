"""The same simulated world through `git ork improve`, with `command` backends.

python benchmarks/improve_command.py WORLD.py FIRST_SEED-LAST_SEED [--scores-only] [OPTION...]
"""

import json
import re
import runpy
import shlex
import socketserver
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

FRONTMATTER = "---\nname: guide\ndescription: A simulated skill.\n---\n"
# Each backend hands its role, the skill and its stdin to the one process that holds the world.
CLIENT = """\
import _socket, os, sys
path = os.environ.get("ORK_SKILL_FILE")
link = _socket.socket(_socket.AF_UNIX)
link.connect(sys.argv[1])
skill = open(path).read() if path else ""
link.sendall("\\0".join([sys.argv[2], skill, sys.stdin.read()]).encode())
link.shutdown(_socket.SHUT_WR)
while data := link.recv(65536):
    sys.stdout.buffer.write(data)
"""


class Backends(socketserver.StreamRequestHandler):
    def handle(self):
        role, skill, request = self.rfile.read().decode().split("\0")
        self.wfile.write(json.dumps(getattr(self, role)(skill, request)).encode())

    def runner(self, skill, case):
        self.server.runs.append(self.server.world.run(skill.removeprefix(FRONTMATTER), case))
        return len(self.server.runs) - 1

    def judge(self, _, request):
        run = self.server.runs[int(json.loads(request)["output"])]
        if self.server.scores_only:
            return {"scores": {"quality": round(10 * run.score, 1)}, "reasoning": run.feedback}
        return {"must": [{"met": not fault, "why": fault} for fault in run.faults]}

    def drafter(self, _, request):
        message = json.loads(request)["message"]
        _, skill, rest = re.match(r"<(skill-\w+)>\n(.*?)\n</\1>(.*)", message, re.S).groups()
        old = skill.removeprefix(FRONTMATTER).strip()
        new = self.server.fenced(self.server.world.write(f"```\n{old}\n```\n{rest}"))
        old, new = old.splitlines(), new.splitlines()
        edits = [{"old": f"{line}\n", "new": ""} for line in old if line not in new]
        return {"edits": edits + [{"old": "", "new": line} for line in new if line not in old]}


def improve(module, seed, folder, options):
    world = module["World"](seed, 30)
    skill = folder / "repo/skills/guide/SKILL.md"
    (skill.parent / "evals").mkdir(parents=True)
    skill.write_text(f"{FRONTMATTER}{world.start}\n")
    must = [f"Requirement {number}." for number in range(world.settings.needs)]
    cases = [{"id": case, "prompt": case, "must": must} for case in world.cases]
    (skill.parent / "evals/evals.json").write_text(json.dumps({"evals": cases}))
    (folder / "client.py").write_text(CLIENT)
    git = ["git", "-C", folder / "repo", "-c", "user.name=B", "-c", "user.email=b@example.invalid"]
    for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "Add a skill"]):
        subprocess.run([*git, *step], check=True)
    command = [sys.executable, "-m", "gitork", "improve", "guide", "--yes", "--json"]
    for role in ("runner", "judge", "drafter"):
        client = [sys.executable, "-SI", f"{folder}/client.py", f"{folder}/socket", role]
        command += [f"--{role}", f"command:{shlex.join(client)}"]
    command += [option for option in options if option != "--scores-only"]
    with socketserver.UnixStreamServer(f"{folder}/socket", Backends) as server:
        server.world, server.fenced, server.runs = world, module["fenced"], []
        server.scores_only = "--scores-only" in options
        threading.Thread(target=server.serve_forever, daemon=True).start()
        done = subprocess.run(command, cwd=folder / "repo", stdout=subprocess.PIPE, check=False)
        server.shutdown()
    result, body = json.loads(done.stdout), skill.read_text().removeprefix(FRONTMATTER)
    gain = 10 * (world.quality(body) - world.quality(world.start))
    lines = len(body.splitlines()) - len(world.start.splitlines())
    runs = f"{result['runs']} runs and {world.rollouts - result['runs']} to confirm"
    print(f"seed {seed}: {result['finding']}, gain {gain:.2f}, lines {lines:+}, {runs}", flush=True)


if __name__ == "__main__":
    path, seeds, *options = sys.argv[1:]
    first, _, last = seeds.partition("-")
    for seed in range(int(first), int(last) + 1):
        with tempfile.TemporaryDirectory() as folder:
            improve(runpy.run_path(path), seed, Path(folder), options)
