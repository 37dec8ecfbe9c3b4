#define DOCTEST_CONFIG_IMPLEMENT
#include "support/run_tests.h"

#include <doctest/doctest.h>
#include <fnmatch.h>

#include <algorithm>
#include <iostream>
#include <sstream>
#include <vector>

namespace fastgemm::testing {
namespace {

struct Record {
  std::string name;
  std::string suite;
  int assertions = 0;
  bool left_out = false;
};

std::vector<Record> records;
bool empty_cases_allowed = false;

struct Recorder : doctest::IReporter {
  explicit Recorder(const doctest::ContextOptions& /*options*/) {}

  void test_case_start(const doctest::TestCaseData& test) override {
    records.push_back({test.m_name, test.m_test_suite});
  }
  void test_case_end(const doctest::CurrentTestCaseStats& stats) override {
    records.back().assertions = stats.numAssertsCurrentTest;
  }

  void report_query(const doctest::QueryData&) override {}
  void test_run_start() override {}
  void test_run_end(const doctest::TestRunStats&) override {}
  void test_case_reenter(const doctest::TestCaseData&) override {}
  void test_case_exception(const doctest::TestCaseException&) override {}
  void subcase_start(const doctest::SubcaseSignature&) override {}
  void subcase_end() override {}
  void log_assert(const doctest::AssertData&) override {}
  void log_message(const doctest::MessageData&) override {}
  void test_case_skipped(const doctest::TestCaseData&) override {}
};
REGISTER_LISTENER("recorder", 1, Recorder);

bool filters_all_matched(const std::string& word, std::string_view flag,
                         std::string Record::*field) {
  if (!word.starts_with(flag)) return true;
  std::istringstream patterns(word.substr(flag.size()));
  for (std::string pattern; std::getline(patterns, pattern, ',');) {
    if (std::ranges::none_of(records, [&](const Record& record) {
          return fnmatch(pattern.c_str(), (record.*field).c_str(), FNM_CASEFOLD) == 0;
        })) {
      std::cerr << "no test matches '" << pattern << "'\n";
      return false;
    }
  }
  return true;
}

}  // namespace

int run_tests(int argc, char** argv) {
  doctest::Context context(argc, argv);
  const int status = context.run();
  if (status != 0 || context.shouldExit()) return status;
  for (int i = 1; i < argc; ++i) {
    if (!filters_all_matched(argv[i], "--test-case=", &Record::name) ||
        !filters_all_matched(argv[i], "--test-suite=", &Record::suite)) {
      return 1;
    }
  }
  for (const Record& record : records) {
    if (record.assertions != 0 || record.left_out || empty_cases_allowed) continue;
    std::cerr << "'" << record.name << "' asserts nothing\n";
    return 1;
  }
  if (std::ranges::any_of(records, &Record::left_out)) return kSkipped;
  return std::ranges::any_of(records, &Record::assertions) ? 0 : 1;
}

void leave_out(const std::string& why) {
  MESSAGE("left out, since ", why);
  records.back().left_out = true;
}

void allow_empty_cases() { empty_cases_allowed = true; }

}  // namespace fastgemm::testing
