"""An OpenAI-compatible server that costs next to nothing: `instant_server.py PORT SECONDS`.

A skill says `effect=X`. A run's output then holds a score: its case's level, N(6.5, 1), plus X,
plus noise of 1.0. A judge repeats that score, in the form that its tool asks for.
"""

import asyncio
import json
import random
import re
import sys

PORT, LATENCY = int(sys.argv[1]), float(sys.argv[2])
noise = random.Random(PORT)
calls = in_flight = most_in_flight = 0


def answer(body):
    if graded := re.search(r"worth=(\d+)", body):
        score = int(graded[1])
        if "json_schema" in body and "You grade one output" in body:
            return json.dumps({"reasoning": "Scripted.", "scores": {"quality": score}})
        if "GRADE" in body:
            return f"Scripted. GRADE: {'C' if score > 6 else 'I'}"
        return json.dumps({"reason": "Scripted.", "pass": score > 6, "score": score / 10})
    level = random.Random(re.search(r"ask (\S+?)\.", body)[1]).gauss(6.5, 1)
    effect = float(re.search(r"effect=(-?[\d.]+\d)", body)[1])
    return f"An answer, worth={min(10, max(0, round(noise.gauss(level + effect, 1))))}"


async def reply_to(head, reader):
    global calls, in_flight, most_in_flight
    if head.startswith(b"GET"):
        return {"calls": calls, "most_in_flight": most_in_flight}
    calls += 1
    body = await reader.readexactly(int(re.search(rb"(?i)content-length: (\d+)", head)[1]))
    if LATENCY:
        in_flight += 1
        most_in_flight = max(most_in_flight, in_flight)
        await asyncio.sleep(LATENCY)
        in_flight -= 1
    message = {"role": "assistant", "content": answer(body.decode())}
    return {
        "id": "c",
        "object": "chat.completion",
        "created": 0,
        "model": "m",
        "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110},
    }


async def serve(reader, writer):
    try:
        while True:
            data = json.dumps(await reply_to(await reader.readuntil(b"\r\n\r\n"), reader)).encode()
            head = (
                b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n"
            )
            writer.write(head % len(data) + data)
    except (asyncio.IncompleteReadError, ConnectionError):
        writer.close()


async def main():
    server = await asyncio.start_server(serve, "127.0.0.1", PORT, backlog=512)
    print("ready", flush=True)
    await server.serve_forever()


asyncio.run(main())
