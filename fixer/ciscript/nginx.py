# Renders each nginx configuration with the repository's own defaults, stands in for
# what only the real host has (names, certificates, included files), and runs nginx -t.
import glob, os, re, subprocess, sys

os.makedirs("/tmp/nginx", exist_ok=True)
KEY = "/tmp/nginx/key.pem"


def jinja(text):
    import jinja2, yaml

    class Anything(jinja2.ChainableUndefined):
        def __str__(self):
            return "8080" if re.search("port|size|time|count", self._undefined_name or "") else "localhost"

    values = {}
    for pattern in ("defaults/*.y*ml", "group_vars/all*.y*ml", "group_vars/all/*.y*ml", "vars/*.y*ml"):
        for name in sorted(glob.glob("**/" + pattern, recursive=True)):
            try:
                values.update(yaml.safe_load(open(name)))
            except (yaml.YAMLError, TypeError, ValueError):
                pass  # a vault, or no mapping
    environment = jinja2.Environment(undefined=Anything, trim_blocks=True)
    for _ in range(3):  # values may refer to values
        text = environment.from_string(text).render(values)
    return text


def render(name):
    text = open(name, encoding="utf-8-sig").read()
    if re.search(r"\{[{%]", text):
        text = jinja(text)
    text = re.sub(r"\$\{?([A-Z][A-Z_0-9]+)\}?", lambda m: os.environ.get(m[1], "8080" if "PORT" in m[1] else "localhost"), text)
    upstreams = re.findall(r"\bupstream\s+(\S+)", text)
    text = re.sub(r"(_pass\s+(?:\w+://)?|^\s*server\s+)([a-z][\w-]*(?:(?:\.[\w-]+)+|(?=:\d)))",
                  lambda m: m[0] if m[2] in upstreams else m[1] + "127.0.0.1", text, flags=re.M)
    text, keys = re.subn(r"\b(ssl_(?:certificate(?:_key)?|(?:trusted|client)_certificate)\s+)[^\s;]+", r"\1" + KEY, text)
    if keys and not os.path.exists(KEY):
        subprocess.run(f"openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout {KEY} -out - >> {KEY}.crt && cat {KEY}.crt >> {KEY}",
                       shell=True, capture_output=True)
    text = re.sub(r"\b(include\s+)([^\s;*]+);", lambda m: included(m[1], m[2]), text)
    text = re.sub(r"^\s*(?:user|ssl_dhparam|load_module)\s+[^\s;]+(?: \w+)?;", "", text, flags=re.M)
    if re.search(r"^\s*(?:http|events)\s*\{", text, re.M):
        return text
    if not re.search(r"^\s*(?:server|upstream)\b[^;]*\{", text, re.M):
        text = "server { " + text + "\n}"
    return "events {} http { " + text + "\n}\n"  # on the same line, to keep the numbers


def included(directive, name):
    path = os.path.join("/etc/nginx", name)
    return directive + (path if os.path.exists(path) else path + "*") + ";"


names = [sys.argv[1]] if sys.argv[1] else sorted(
    name for name in glob.glob("**/*", recursive=True)
    if "node_modules" not in name and os.path.isfile(name) and re.search(r"\.(conf|j2|template|tmpl)$", name)
    and re.search(r"^\s*(server|http|location\s[^;]*)\s*\{", open(name, errors="replace").read(), re.M))
if not names:
    sys.exit("No nginx configuration was found: set explain.nginx_template in .pitcrew.yml.")
for name in names:
    with open("/tmp/nginx/nginx.conf", "w") as rendered:
        rendered.write(render(name))
    # After the syntax, nginx goes on to files and ports that only the real host has.
    said = subprocess.run("nginx -t -p /tmp/nginx -e /tmp/nginx/error.log -c nginx.conf", shell=True, capture_output=True, text=True)
    if "syntax is ok" not in said.stderr:
        print(said.stderr.replace("/tmp/nginx/nginx.conf", name))
        sys.exit(said.returncode)
