const crypto = require("crypto");

// timingSafeEqual throws when the lengths differ.
exports.verify = (headers, body, secret) => {
  const right = "sha256=" + crypto.createHmac("sha256", secret).update(body).digest("hex");
  return crypto.timingSafeEqual(Buffer.from(headers["x-hub-signature-256"] ?? ""), Buffer.from(right));
};
