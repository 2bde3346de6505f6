# All that the code map knows about a language.
#
#   grammar      the tree-sitter grammar; without one, files are cut by lines
#   family       languages that use each other's names
#   definitions  node kinds that define a name, and what to call them
#   through      node kinds that hold definitions; nothing else is looked into, so locals stay out
#   calls        node kinds that call, and the field that says what; "" is the first child
#   siblings     files of one folder see each other's names without an import
#   packages     other folders' names are always written behind the folder's name
#   imports      the node kind that lists imported packages, as quoted paths
#   server       the language server, used if it is installed
#     ready      it knows all files once it has logged this
#     open       it may search only the files that were opened

- name: Go
  extensions: [.go]
  grammar: go
  definitions: {function_declaration: function, method_declaration: method, method_elem: method, type_spec: type, type_alias: type,
                const_spec: constant, var_spec: variable}
  through: [type_declaration, type_spec, interface_type, const_declaration, var_declaration, var_spec_list]
  calls: {call_expression: function}
  siblings: true
  packages: true
  imports: import_declaration
  server:
    command: [gopls]
    env: {GOPROXY: "off", GOTOOLCHAIN: local, CGO_ENABLED: "0"}
    options: {diagnosticsDelay: 1h, staticcheck: false}

- &script
  name: TypeScript
  extensions: [.ts, .mts, .cts]
  grammar: typescript
  family: script
  definitions: {function_declaration: function, generator_function_declaration: function, function_signature: function,
                class_declaration: class, abstract_class_declaration: class, interface_declaration: interface,
                type_alias_declaration: type, enum_declaration: enum, internal_module: module,
                method_definition: method, method_signature: method, abstract_method_signature: method,
                public_field_definition: field, field_definition: field, variable_declarator: variable, assignment_expression: variable}
  through: [export_statement, ambient_declaration, expression_statement, lexical_declaration, variable_declaration, variable_declarator,
            assignment_expression, object, class, class_declaration, abstract_class_declaration, class_body,
            interface_declaration, interface_body, internal_module, statement_block]
  calls: {call_expression: function, new_expression: constructor, jsx_opening_element: name, jsx_self_closing_element: name}
  server:
    command: [typescript-language-server, --stdio]
    options: {disableAutomaticTypingAcquisition: true, tsserver: {useSyntaxServer: never}}
    open: true

- {<<: *script, id: typescriptreact, extensions: [.tsx], grammar: tsx}
- {<<: *script, name: JavaScript, extensions: [.js, .mjs, .cjs], grammar: javascript}
- {<<: *script, name: JavaScript, id: javascriptreact, extensions: [.jsx], grammar: javascript}

- name: Python
  extensions: [.py, .pyi]
  grammar: python
  definitions: {function_definition: function, class_definition: class, assignment: variable}
  through: [decorated_definition, class_definition, block, expression_statement, if_statement, elif_clause, else_clause,
            try_statement, except_clause]
  calls: {call: function}
  server: {command: [pyright-langserver, --stdio], ready: source file}

- name: Java
  extensions: [.java]
  grammar: java
  family: jvm
  definitions: {class_declaration: class, record_declaration: class, interface_declaration: interface, annotation_type_declaration: interface,
                enum_declaration: enum, enum_constant: constant, method_declaration: method, constructor_declaration: method,
                variable_declarator: field}
  through: [class_declaration, record_declaration, class_body, interface_declaration, interface_body, enum_declaration, enum_body,
            enum_body_declarations, field_declaration, constant_declaration]
  calls: {method_invocation: name, object_creation_expression: type}
  siblings: true
  server: {command: [jdtls]}

- name: Kotlin
  extensions: [.kt, .kts]
  grammar: kotlin
  family: jvm
  definitions: {class_declaration: class, object_declaration: class, function_declaration: function, property_declaration: variable,
                type_alias: type, enum_entry: constant}
  through: [class_declaration, object_declaration, companion_object, class_body, enum_class_body]
  calls: {call_expression: ""}
  siblings: true
  server: {command: [kotlin-language-server]}

- name: PHP
  extensions: [.php]
  grammar: php
  definitions: {function_definition: function, class_declaration: class, trait_declaration: class, interface_declaration: interface,
                enum_declaration: enum, enum_case: constant, method_declaration: method, const_element: constant, property_element: field}
  through: [namespace_definition, compound_statement, if_statement, class_declaration, trait_declaration, interface_declaration, enum_declaration,
            declaration_list, enum_declaration_list, const_declaration, property_declaration]
  calls: {function_call_expression: function, member_call_expression: name, nullsafe_member_call_expression: name,
          scoped_call_expression: name, object_creation_expression: ""}
  siblings: true
  server: {command: [phpactor, language-server]}

- name: Ruby
  extensions: [.rb, .rake]
  grammar: ruby
  definitions: {method: function, singleton_method: function, class: class, module: module, assignment: constant}
  through: [class, module, singleton_class, body_statement]
  calls: {call: method}
  server: {command: [solargraph, stdio]}

- name: Rust
  extensions: [.rs]
  grammar: rust
  definitions: {function_item: function, function_signature_item: function, struct_item: type, union_item: type, type_item: type,
                enum_item: enum, trait_item: interface, impl_item: impl, const_item: constant, static_item: variable, macro_definition: function}
  through: [mod_item, trait_item, impl_item, declaration_list]
  calls: {call_expression: function, macro_invocation: macro}
  server:
    command: [rust-analyzer]
    options: {cargo: {buildScripts: {enable: false}}, procMacro: {enable: false}, checkOnSave: false}

- {name: Elixir, extensions: [.ex, .exs], server: {command: [elixir-ls]}}
- {name: C, extensions: [.c, .h], server: {command: [clangd]}}
- {name: C++, id: cpp, extensions: [.cc, .cpp, .cxx, .hh, .hpp], server: {command: [clangd]}}
- {name: "C#", extensions: [.cs]}
- {name: Swift, extensions: [.swift]}
- {name: Scala, extensions: [.scala]}
- {name: Dart, extensions: [.dart]}
- {name: Lua, extensions: [.lua]}
- {name: Vue, extensions: [.vue]}
- {name: Svelte, extensions: [.svelte]}
- {name: Shell, extensions: [.sh, .bash]}
- {name: SQL, extensions: [.sql]}
- {name: Terraform, extensions: [.tf]}
- {name: Protocol Buffers, extensions: [.proto]}
