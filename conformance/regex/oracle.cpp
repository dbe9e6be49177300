// Answers for C++ std::regex. Each input line is a pattern and some texts, separated by tabs.
// Each output line is "refused", "slow", or a 0 or 1 for each text: whether the pattern matches the whole of it.
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <iostream>
#include <regex>
#include <sstream>
#include <string>

static std::string answer(const std::string& line) {
  std::istringstream fields(line);
  std::string pattern, matches;
  std::getline(fields, pattern, '\t');
  try {
    const std::regex compiled(pattern);
    for (std::string text; std::getline(fields, text, '\t');) matches += std::regex_match(text, compiled) ? '1' : '0';
  } catch (const std::regex_error&) {
    return "refused";
  }
  return matches;
}

int main() {
  std::cout << "libstdc++ " << _GLIBCXX_RELEASE << std::endl;
  for (std::string line; std::getline(std::cin, line);) {
    // std::regex takes exponential time on some patterns, so each gets a process and 0.2 s of CPU.
    const pid_t child = fork();
    if (child < 0) return 1;
    if (child == 0) {
      const itimerval limit{{0, 0}, {0, 200000}};
      setitimer(ITIMER_VIRTUAL, &limit, nullptr);
      std::cout << answer(line) << std::endl;
      _exit(0);
    }
    int status = 0;
    waitpid(child, &status, 0);
    if (status != 0) std::cout << "slow" << std::endl;
  }
}
