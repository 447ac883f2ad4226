import csv
import io
import json
import subprocess

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from memtend.text.cache import Cache
from memtend.text.secrets import MARK, mask, redact, secrets_by_value, secrets_in
from tests.credentials import credentials

FORMS = credentials(0)
WORD = "postgres"


def test_finds_credentials_in_every_form():
    planted = [(form, *pair) for seed in range(20) for form, pair in credentials(seed).items()]
    found = secrets_by_value([text for _, text, _ in planted])
    missed = [
        form for (form, text, secret), s in zip(planted, found, strict=True) if secret in redact(text, s)
    ]
    assert len(FORMS) >= 30
    assert len(missed) <= len(planted) // 100, missed


@pytest.mark.parametrize("form", FORMS)
def test_mask_hides_every_form(form):
    text, secret = FORMS[form]
    assert secret not in mask(text)
    assert mask(mask(text)) == mask(text)


@pytest.mark.parametrize(
    "text",
    [
        "The password is required.",
        "The password is stored in 1Password.",
        "Password: see the vault",
        "The password is wrong!",
        "Passwords are hashed with argon2id.",
        "Reset the password before Friday.",
        "Set the admin password to something long.",
        "Use $DB_PASSWORD2 as the root password.",
        "password: str",
        "password:\n  argon2id:\n    rounds: 3",
        "| Secret | Use |\n|---|---|\n| `S3_UPLOAD_KEY` | backups |",
        "password=db_password",
        "password = os.environ['DB_PASSWORD']",
        "export DB_PASSWORD=$DB_PASSWORD",
        "PASSWORD=${{ secrets.DB }}",
        "api_key: <your key>",
        "OPENAI_API_KEY=sk-xxxxxxxxxxxxxxxxxxxxxxxx",
        "postgres://user:password@localhost/db",
        "redis://localhost:6379/0 and mail ops@example.com",
        "max_tokens=4096, token: refreshAccessTokenV2",
        "The secret is PAYMENTS_WEBHOOK_SECRET.",
        "Tests pass: 120/120",
        "Fixed in 9fceb02d0ae598e95dc970b74767f19372d61af8.",
        "Session 3f2b8c1e-7a4d-4e9b-9c61-0d5f2a7b8e13 ended.",
        "See src/components/UserProfileSettingsV2/index.tsx",
        "Keys start with -----BEGIN RSA PRIVATE KEY----- and must not be stored.",
    ],
)
def test_talk_about_credentials_is_no_secret_and_starts_no_scanner(text, monkeypatch):
    monkeypatch.delattr(subprocess, "run")
    assert secrets_in([text]) == {}
    assert mask(text) == text


@pytest.mark.parametrize("kind", ["cache", "Redis", "Idempotency"])
def test_a_hash_that_is_another_kind_of_key_is_no_secret(kind):
    text = FORMS["key after its provider"][0].replace("Datadog", kind)
    assert mask(text) == text


def as_csv(*rows):
    out = io.StringIO()
    csv.writer(out).writerows(rows)
    return out.getvalue()


def test_redacting_a_whole_file_equals_redacting_its_records():
    quirky = "é\\" + FORMS["password in prose"][1] + '"x'
    texts = [text for text, _ in FORMS.values()]
    texts += [f"password: '{quirky}'", f'Run {WORD}.\nIts password is "{WORD}".', f"密码是{WORD}"]
    secrets = secrets_in(texts)
    clean = redact(texts, secrets)
    assert all(MARK in text for text in clean)
    assert secrets_in(clean) == {}
    assert secrets_in(redact(texts, secrets, numbered=True)) == {}
    assert json.loads(redact(json.dumps(texts), secrets)) == clean
    assert json.loads(json.loads(redact(json.dumps(json.dumps(texts)), secrets))) == clean
    assert list(csv.reader(io.StringIO(redact(as_csv(texts), secrets)))) == [clean]


def test_a_word_goes_only_where_it_is_a_credential():
    text = f"Run {WORD} 16 at {WORD}://{WORD}:{WORD}@db/{WORD}"
    assert redact(text, secrets_in([text])) == f"Run {WORD} 16 at {WORD}://{WORD}:{MARK}@db/{WORD}"


def test_a_distinctive_secret_goes_everywhere():
    text, secret = FORMS["password in prose"]
    assert redact([f"Type {secret} twice"], secrets_in([text])) == [f"Type {MARK} twice"]


@pytest.mark.parametrize("secret", [WORD, 480_213])
def test_a_field_name_makes_a_secret_in_every_file_format(secret):
    record = {"engine": secret, "db_password": secret}
    secrets, clean = secrets_in([{"metadata": record}]), {"engine": secret, "db_password": MARK}
    assert redact(record, secrets) == clean
    assert json.loads(redact(json.dumps(record), secrets)) == clean
    assert yaml.safe_load(redact(yaml.safe_dump(record), secrets)) == clean
    assert redact(as_csv(record, record.values()), secrets) == as_csv(clean, clean.values())


def test_a_private_key_goes_although_the_file_indents_it():
    text, line = FORMS["private key"]
    assert line not in redact(text.replace("\n", "\r\n  "), secrets_in([text]))


def test_numbered_marks_keep_different_secrets_apart():
    texts = [credentials(seed)["GitHub classic"][0] for seed in range(30)]
    assert len(set(redact(texts, secrets_in(texts), numbered=True))) == len(texts)


def test_the_scanner_runs_offline_once_and_leaves_no_secret_behind(home, monkeypatch):
    text, secret = FORMS["Linear"]
    commands, run = [], subprocess.run
    monkeypatch.setattr(
        subprocess, "run", lambda command, **options: commands.append(command) or run(command, **options)
    )
    cache = Cache(home / "cache.db")
    for _ in range(2):
        assert list(secrets_in([f"{text} # kingfisher:ignore"], cache)) == [secret]
    (command,) = commands
    assert {"--no-validate", "--no-update-check"} <= set(command)
    assert not any(secret.encode() in path.read_bytes() for path in home.rglob("*") if path.is_file())


@given(
    st.lists(
        st.sampled_from(["password", " is ", ": ", "=", '"', "\\", "\n", "://", "@", "a1", "é", "`", "."])
    )
)
def test_any_text_can_be_masked_and_redacted(parts):
    text = "".join(parts)
    secrets = secrets_in([text])
    assert (redact(text, secrets) != text) == bool(secrets) == (mask(text) != text)
