"""Made-up credentials in the forms that people paste into notes."""

import random
from base64 import b64encode, urlsafe_b64encode
from string import ascii_letters, ascii_uppercase, digits


def credentials(seed):
    """Form -> (a note, the secret in it)."""
    chance = random.Random(seed)

    def drawn(length, alphabet=ascii_letters + digits):
        return "".join(chance.choices(alphabet, k=length))

    def hexadecimal(length):
        return drawn(length, "0123456789abcdef")

    def segment(text):
        return urlsafe_b64encode(text.encode()).decode().rstrip("=")

    def password():
        return f"{drawn(5, ascii_letters)}{drawn(2, digits)}!{drawn(4)}"

    key = "PRIVATE KEY-----"
    token = ".".join([segment('{"alg":"HS256"}'), segment(f'{{"sub":"{drawn(9)}"}}'), drawn(43)])
    forms = {
        "AWS key id": ("The uploader signs in as {}.", "AKIA" + drawn(16, ascii_uppercase + "234567")),
        "AWS secret": ("aws_secret_access_key = {}", f"{drawn(20)}/{drawn(10)}+{drawn(8)}"),
        "GitHub classic": ("export GH_TOKEN={}", "ghp_" + drawn(36)),
        "GitHub fine-grained": ("CI pushes with {}", f"github_pat_{drawn(22)}_{drawn(59)}"),
        "GitLab": ("Use `{}` for the mirror.", "glpat-" + drawn(20)),
        "OpenAI": ("Summaries use {}.", "sk-proj-" + drawn(100)),
        "Anthropic": ("Evals use {}.", f"sk-ant-api03-{drawn(93)}AA"),
        "Stripe": ("Billing runs on {}", "sk_live_" + drawn(24)),
        "Slack token": ("The bot posts with {}", f"xoxb-{drawn(12, digits)}-{drawn(12, digits)}-{drawn(24)}"),
        "Slack webhook": (
            "Alerts go to https://hooks.slack.com/services/{}",
            f"T{drawn(8)}/B{drawn(8)}/{drawn(24)}",
        ),
        "Google": ("Maps are drawn with {}.", "AIza" + drawn(35)),
        "SendGrid": ("Mail goes out with {}", f"SG.{drawn(22)}.{drawn(43)}"),
        "npm": ("Publish with {}", "npm_" + drawn(36)),
        "Hugging Face": ("Models come down with {}", "hf_" + drawn(34, ascii_letters)),
        "Telegram": ("The bot is {}", f"{drawn(10, digits)}:AA{drawn(33)}"),
        "DigitalOcean": ("Droplets are made with {}", "dop_v1_" + hexadecimal(64)),
        "Databricks": ("Jobs start with {}", "dapi" + hexadecimal(32)),
        "Linear": ("Tickets sync with {}", "lin_api_" + drawn(40)),
        "Postman": ("Collections sync with {}", f"PMAK-{hexadecimal(24)}-{hexadecimal(34)}"),
        "Shopify": ("Orders are read with {}", "shpat_" + hexadecimal(32)),
        "Azure storage": ("AccountName=logs;AccountKey={};EndpointSuffix=core.windows.net", drawn(86) + "=="),
        "Twilio": ("The Twilio auth token is {}.", hexadecimal(32)),
        "JWT": ("The session cookie was {}", token),
        "private key": (f"-----BEGIN RSA {key}\n{{}}\n{drawn(64)}\n-----END RSA {key}", drawn(64)),
        "database URL": ("Connect to postgres://app:{}@db.internal:5432/app", password()),
        "Redis URL": ("The cache is redis://:{}@cache.internal", drawn(14)),
        "bearer header": ("Send `Authorization: Bearer {}`", drawn(40)),
        "basic header": ("Authorization: Basic {}", b64encode(f"ops:{password()}".encode()).decode()),
        "curl user": ("curl -u ops:{} https://ci.internal/job", password()),
        "password in prose": ("The password for the staging database is {}.", password()),
        "changed password": ("Changed the admin password to {}.", password()),
        "password before its name": ("Use {} as the root password.", password()),
        "session cookie": (
            "Cookie: theme=dark; sessionid={}",
            b64encode(password().encode() * 2, b"ab").decode().strip("="),
        ),
        "password in bold": ("**Wi-Fi password:** {}", password()),
        "password below": ("Router password:\n{}", password()),
        "password in a table": ("| Host | Password |\n|---|---|\n| db | `{}` |", password()),
        "password in JSON": ('Settings: {{"user": "ops", "password": "{}"}}', password()),
        "password in .env": ("DB_PASS={}", password()),
        "password flag": ("Run mysql -u root -p{} shop", password()),
        "password in Chinese": ("数据库密码是{}，不要外传", password()),
        "key after its provider": ("The Datadog key is {}.", hexadecimal(32)),
        "client secret": ("client_secret: {}", drawn(32)),
    }
    return {form: (text.format(secret), secret) for form, (text, secret) in forms.items()}
