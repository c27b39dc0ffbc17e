import pytest

from gitork.backends.model_names import is_model, publishable

ARN = "arn:aws:bedrock:us-east-1:123456789012:inference-profile/us.anthropic.claude-sonnet-5-6"


@pytest.mark.parametrize(
    ("answered", "required"),
    [
        ("gpt-6.2-sol-2026-10-01", "gpt-6.2-sol"),
        ("openai/gpt-6.2-sol", "gpt-6.2-sol"),
        ("claude-sonnet-5-6", "us.anthropic.claude-sonnet-5-6"),
        ("global.anthropic.claude-haiku-4-5-20251001-v1:0", "claude-haiku-4-5"),
        ("claude-haiku-4-5-20251001", "claude-haiku-4-5@20251001"),
        ("claude-3-5-sonnet-20241022", "claude-3-5-sonnet-v2@20241022"),
        ("anthropic/claude-sonnet-5.6", "claude-sonnet-5-6[1m]"),
        (ARN, "claude-sonnet-5-6"),
        ("claude-sonnet-5-6", "sonnet"),
        ("claude-3-5-sonnet-20241022", "sonnet"),
        ("llama3:latest", "llama3"),
        ("m@20260101", "m"),
        ("m.gguf", r"C:\models\m.gguf"),
    ],
)
def test_one_model_under_two_names(answered, required):
    assert is_model(answered, required)


@pytest.mark.parametrize(
    ("answered", "required"),
    [
        ("gpt-6.2-sol-mini", "gpt-6.2-sol"),
        ("claude-sonnet-5-6", "claude-sonnet-5"),
        ("claude-haiku-5-5", "sonnet"),
        ("sonnet", "claude-sonnet-5-6"),
        ("claude-haiku-4-5-20260101", "claude-haiku-4-5-20251001"),
        ("deepseek-v2", "deepseek-v3"),
        ("llama3:8b", "llama3:70b"),
        ("someone/llama3", "llama3"),
        ("", "m"),
    ],
)
def test_two_models(answered, required):
    assert not is_model(answered, required)


@pytest.mark.parametrize(
    ("model", "published"),
    [
        (ARN, "us.anthropic.claude-sonnet-5-6"),
        (f"bedrock/converse/{ARN}", "us.anthropic.claude-sonnet-5-6"),
        ("vertex_ai/projects/ours/locations/eu/models/m", "m"),
        ("hosted_vllm//home/alice/m", "m"),
        (r"C:\Users\alice\m.gguf", "m.gguf"),
        ("C:/Users/alice/m.gguf", "m.gguf"),
        (r"\\fileserver\alice\m.gguf", "m.gguf"),
        ("s3://our-bucket/m/", "m"),
        ("meta-llama/Llama-3.1-8B", "meta-llama/Llama-3.1-8B"),
        ("someone/llama3:8b", "someone/llama3:8b"),
    ],
)
def test_no_folder_host_or_account_is_published(model, published):
    assert publishable(model) == published
