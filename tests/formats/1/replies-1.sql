BEGIN TRANSACTION;
CREATE TABLE replies (key TEXT PRIMARY KEY, reply TEXT NOT NULL);
INSERT INTO "replies" VALUES('4b9bde69b6e75a9c096d0246504c6d86c3660d109401f83db16a6d3431739d74','{"text": "The output was compared with the query and the reference.", "reasoning": "", "tokens": [["The", [["The", 1.0]]], [" output", [[" output", 1.0]]], [" was", [[" was", 1.0]]], [" compared", [[" compared", 1.0]]], [" with", [[" with", 1.0]]], [" the", [[" the", 1.0]]], [" query", [[" query", 1.0]]], [" and", [[" and", 1.0]]], [" the", [[" the", 1.0]]], [" reference", [[" reference", 1.0]]], [".", [[".", 1.0]]]], "truncated": false, "prefill": "", "usage": {"calls": 1, "cached_replies": 0, "prompt_tokens": 2, "completion_tokens": 11, "cached_tokens": 0}}');
COMMIT;
