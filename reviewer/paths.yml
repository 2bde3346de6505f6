# What a path says about a file, in the patterns of a .gitignore.

lock:
  ["*.lock", "*.lockb", "*.lockfile", "*-lock.{json,yaml,yml}", "*.lock.{json,hcl,yaml,yml}", "npm-shrinkwrap.json",
   "go.sum", "go.work.sum", "Package.resolved", "Cartfile.resolved", "pylock.toml", "cabal.project.freeze"]

vendored:
  ["**/{vendor,node_modules,bower_components,third_party,third-party,thirdparty,site-packages}/*", "**/Pods/*/*.{h,m,swift}",
   "**/.yarn/{cache,releases,plugins,sdks}/*", ".pnp.{cjs,loader.mjs}"]

minified: ["*[.-]min.{js,mjs,cjs,css}", "*.{bundle,chunk}.{js,mjs,css}"]

# These are minified if their lines are very long.
minifiable: ["*.{js,mjs,cjs,css,json,svg,html}"]

map: ["*.{js,mjs,cjs,ts,css}.map"]

generated:
  ["*.pb.{go,cc,h,swift}", "*.pb.gw.go", "*_pb2{,_grpc}.{py,pyi}", "*_pb.{js,d.ts,rb}", "*.{g,freezed}.dart", "*.{designer,g}.cs",
   "zz_generated*", "*.generated.*", "__generated__", "*.snap"]

# Tools stamp these as generated, and they change production's data all the same.
migration: ["{migration,migrations,migrate,alembic,flyway,liquibase}", "**/db/changelog", "V[0-9]*__*.sql", "*.{up,down}.sql"]

# Files that quote diffs.
patch: ["*.{patch,diff,rej}"]

prose: ["*.{md,mdx,markdown,rst,adoc}"]

# A change to one of these gets the full review, however small it is.
sensitive: [".env", ".env.*", "*.{pem,key,p12,jks}", ".gitlab-ci.yml", ".pitcrew.{yml,yaml}", ".pitcrew", "CODEOWNERS", "sudoers*", ".htaccess"]

# So does one to a path with one of these words, or with a word that starts like one of the stems.
sensitive_words: [auth, authn, authz, acl, acls, rbac, iam, sso, saml, oidc, ldap, jwt, jwks, mfa, otp, totp, tls, ssl, ssh, csrf, xss, cors, csp,
                  login, logout, signin, token, tokens, session, sessions, cert, certs, keys, vault, secure]
sensitive_stems: [authent, authori, oauth, crypt, encrypt, decrypt, cipher, securit, secret, passw, credential, permission, privilege, sanitiz, sanitis,
                  certificate, keystore, firewall, sandbox]
