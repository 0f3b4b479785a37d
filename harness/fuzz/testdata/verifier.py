import hmac


# compare_digest throws on a string that is not ASCII.
def verify(headers, body, secret):
    right = "sha256=" + hmac.new(secret.encode(), body, "sha256").hexdigest()
    return hmac.compare_digest(headers.get("x-hub-signature-256", ""), right)
