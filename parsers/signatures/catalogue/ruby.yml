# Ruby: Bundler, RuboCop, RSpec and Minitest.

- id: bundler-lockfile
  match: |
    install in deployment mode after changing
    lockfile can't be updated because frozen mode is set
    Your bundle only supports platforms
  owner: developer
  category: dependencies
  summary: Gemfile.lock does not match the Gemfile or the job's platform.
  advice:
    developer:
      - Run `bundle install`, and `bundle lock --add-platform x86_64-linux` if you work on another system; commit Gemfile.lock.
  examples:
    - log: | # recorded
        You are trying to install in deployment mode after changing
        your Gemfile. Run `bundle install` elsewhere and add the
        updated Gemfile.lock to version control.

        If this is a development machine, remove the /builds/shop/web/Gemfile freeze
        by running ``.

        The dependencies in your gemfile changed

        You have added to the Gemfile:
        * shop-money

- id: bundler-gem
  match: |
    Could not find (?:gem '(?P<gem>[^']+)'|%{gem}) in (?:any of|locally|rubygems|the gems)
    [Cc]ould not find compatible versions(?: for gem "%{gem}")?
    An error occurred while installing %{gem}
    cannot load such file -- %{gem}
  owner: developer
  category: dependencies
  role: effect
  summary: A gem or file that the project requires[, {gem},] could not be installed or loaded.
  advice:
    developer:
      - Check its name and version in the Gemfile, run `bundle install`, and commit Gemfile.lock.
  examples:
    - log: | # recorded
        Could not find gem 'shop-money' in locally installed gems.
      summary: A gem or file that the project requires, shop-money, could not be installed or loaded.
    - log: | # recorded
        <internal:/usr/lib/ruby/vendor_ruby/rubygems/core_ext/kernel_require.rb>:85:in `require': cannot load such file -- money (LoadError)
        	from <internal:/usr/lib/ruby/vendor_ruby/rubygems/core_ext/kernel_require.rb>:85:in `require'
        	from cart.rb:1:in `<main>'
      summary: A gem or file that the project requires, money, could not be installed or loaded.

- id: ruby-version
  match: |
    Your Ruby version is %{found}, but your Gemfile specified %{wanted}
    requires [Rr]uby version (?P<wanted>[^,]+\d)
  owner: developer
  category: dependencies
  summary: The project needs Ruby {wanted}[, but the job runs {found}].
  advice:
    developer:
      - Make the job's `image:`, .ruby-version and the Gemfile agree on one version.
  examples:
    - log: | # recorded
        Your Ruby version is 3.1.2, but your Gemfile specified 9.0.0
      summary: The project needs Ruby 9.0.0, but the job runs 3.1.2.

- id: ruby-syntax
  match: |
    ^(?:\S+: )?(?P<file>\S+\.rb):%{line}: (?P<message>syntax error.*)
  owner: developer
  category: build
  summary: 'Ruby cannot parse {file}:{line}: {message}.'
  advice:
    developer:
      - Correct the line, and check with `ruby -c {file}`.
  examples:
    - log: | # recorded
        cart.rb:2: syntax error, unexpected `end', expecting ')'
      summary: 'Ruby cannot parse cart.rb:2: syntax error, unexpected `end'', expecting '')''.'

- id: rubocop
  match: |
    ^%{file}:%{line}:\d+: [CWEFR]: (?:\[Correctable\] )?(?P<rule>\w+/[\w/]+): %{message}
  owner: developer
  category: lint
  summary: 'RuboCop rejects the code in {file}:{line}: {message} ({rule}).'
  advice:
    developer:
      - Run `bundle exec rubocop -a`, and mend by hand what remains.
  examples:
    - log: | # recorded
        Inspecting 1 file
        W

        Offenses:

        cart.rb:1:1: W: Lint/UselessAssignment: Useless assignment to variable - total.
        total = 1
        ^^^^^

        1 file inspected, 1 offense detected
      summary: 'RuboCop rejects the code in cart.rb:1: Useless assignment to variable - total (Lint/UselessAssignment).'

- id: rspec
  match: |
    ^rspec '?(?P<place>\S+?)'? # (?P<test>.+)
  owner: developer
  category: test
  summary: The spec "{test}" failed.
  advice:
    developer:
      - Run it locally with `bundle exec rspec {place}`, and correct the code or the expectation.
  examples:
    - log: | # recorded
        F

        Failures:

          1) Cart adds tax
             Failure/Error: it("adds tax") { expect(10).to eq(12) }

               expected: 12
                    got: 10

               (compared using ==)
             # ./spec/cart_spec.rb:2:in `block (2 levels) in <top (required)>'

        Finished in 0.01598 seconds (files took 0.09913 seconds to load)
        1 example, 1 failure

        Failed examples:

        rspec ./spec/cart_spec.rb:2 # Cart adds tax
      summary: The spec "Cart adds tax" failed.

- id: minitest
  match: |
    ^(?P<test>[\w:]+#test_.+?)(?: \[%{file}:%{line}\])?:$
  owner: developer
  category: test
  summary: The test {test} failed[ at {file}:{line}].
  advice:
    developer:
      - Run it locally[ with `{command}`], and correct the code or the expectation.
  examples:
    - log: | # recorded
        Run options: --seed 5222

        # Running:

        F

        Finished in 0.000674s, 1482.6808 runs/s, 1482.6808 assertions/s.

          1) Failure:
        CartTest#test_total [cart_test.rb:3]:
        Expected: 12
          Actual: 10

        1 runs, 1 assertions, 1 failures, 0 errors, 0 skips
      summary: The test CartTest#test_total failed at cart_test.rb:3.
