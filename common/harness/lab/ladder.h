// A lab that is several ways to do one job. Each way is a rung, which becomes a task and a row.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>

#include "harness/lab/job.h"

namespace course {

using Speeds = std::map<std::string, Figure>;  // by the rung's id

template <class Launch, class Shape>
class Ladder {
 public:
  using JobAt = void (*)(Job&, Launch, Shape);
  using Shapes = std::vector<Shape> (*)(const Task&);

  // A rung must first be right at all of the ladder's shapes. Its demands follow in their order,
  // and each judges the latest run.
  class Rung {
   public:
    Rung(TaskSpec task, Launch launch)
        : task_(std::move(task)), launch_(launch), label_(task_.title) {}

    Rung& as_stretch() {
      task_.stretch = true;
      return *this;
    }

    // The row's label, the count beside its figure, and the largest size for a slow rung.
    Rung& shown_as(const std::string& label, const Metric& count = {}, std::size_t most = 0) {
      label_ = label;
      count_ = count;
      most_ = most;
      return *this;
    }

    Rung& advises_on_race(const std::string& next_step) {
      advice_on_race_ = next_step;
      return *this;
    }

    // Added to the advice on a finding of this kind, such as "out-of-bounds".
    Rung& usual_cause_of(const std::string& kind, const std::string& cause) {
      task_.usual_causes[kind] = cause;
      return *this;
    }

    // Comes before the ladder's shapes, as for a part that the rung's code rests on.
    Rung& first(void (*check)(Task&)) {
      first_ = check;
      return *this;
    }

    // The task and its row are skipped if this gives a reason.
    Rung& skipped_if(std::string (*reason)()) {
      reason_to_skip_ = reason;
      return *this;
    }

    // One more run. After a failure the task ends here, since the run may take very long.
    Rung& also_at(Shape shape) {
      steps_.push_back({shape, {}});
      return *this;
    }

    Rung& expects(const Technique& technique) {
      return then([=](Task& task, const Work&) { task.expect_technique({technique}); });
    }
    Rung& expects(const AccessTechnique& technique) {
      return then([=](Task& task, const Work&) { task.expect_accesses({technique}); });
    }
    Rung& require(const Technique& technique) {
      return then([=](Task& task, const Work&) { task.require_technique({technique}); });
    }
    Rung& at_most(const char* id, double bound, const Metric& metric, const char* next_step) {
      return then([=](Task& task, const Work& work) {
        task.expect_accesses({count_at_most(id, bound, metric(work), next_step)});
      });
    }
    Rung& at_least(const char* id, double bound, const Metric& metric, const char* next_step) {
      return then([=](Task& task, const Work& work) {
        task.expect_accesses({count_at_least(id, bound, metric(work), next_step)});
      });
    }
    Rung& then(const std::function<void(Task&, const Work&)>& demand) {
      steps_.push_back({std::nullopt, demand});
      return *this;
    }

    // For demands that several rungs share.
    Rung& with(void (*demands)(Rung&)) {
      demands(*this);
      return *this;
    }

   private:
    friend Ladder;

    struct Step {
      std::optional<Shape> shape;
      std::function<void(Task&, const Work&)> demand;
    };

    TaskSpec task_;
    Launch launch_;
    std::string label_, advice_on_race_;
    std::string (*reason_to_skip_)() = [] { return std::string(); };
    void (*first_)(Task&) = [](Task& /*task*/) {};
    Metric count_;
    std::size_t most_ = 0;
    std::vector<Step> steps_;
  };

  Ladder(JobAt job, Shapes shapes_to_check) : job_(job), shapes_(shapes_to_check) {}

  Rung& rung(const std::string& id, const std::string& title, Launch launch) {
    rungs_.emplace_back(new Rung({id, title, {}}, launch));
    return *rungs_.back();
  }

  // Puts a task for each rung after those that the lab has.
  void add_to(LabSpec& lab) const {
    for (const auto& rung : rungs_) {
      lab.tasks.push_back(rung->task_);
      lab.tasks.back().check = [job = job_, shapes = shapes_, rung](Task& task) {
        check(task, *rung, job, shapes);
      };
      if (rung->count_) lab.shows_counts = true;
    }
  }

  // A row for each rung. `shape_of` turns the run's size into a shape.
  Speeds rows(Bench& bench, const std::function<Shape(std::size_t)>& shape_of,
              const std::string& variant = "") const {
    Speeds speeds;
    for (const auto& each : rungs_) {
      const Rung& rung = *each;
      const std::string& id = rung.task_.id;
      const std::size_t n = rung.most_ == 0 ? bench.size() : std::min(bench.size(), rung.most_);
      Row row = bench.row(variant.empty() ? id : text(id, "_", variant),
                          rung.label_ + (rung.most_ == 0 ? "" : ", on " + size_text(n)));
      Job job(bench, row.skip_if(rung.reason_to_skip_()).needs(id).at_size(n), rung.count_);
      job.variant = variant;
      job_(job, rung.launch_, shape_of(n));
      speeds[id] = job.speed();
    }
    return speeds;
  }

  // The same, where a size is all that a shape needs.
  Speeds rows(Bench& bench) const {
    return rows(bench, [](std::size_t n) { return Shape{n}; });
  }

 private:
  static void check(Task& task, const Rung& rung, JobAt job_at, Shapes shapes) {
    task.skip_if(rung.reason_to_skip_());
    task.advise_on_race(rung.advice_on_race_);
    rung.first_(task);
    Work latest;
    const auto run_at = [&](const Shape& shape) {
      Job job(task);
      job_at(job, rung.launch_, shape);
      latest = static_cast<const Work&>(job);
    };
    for (const Shape& shape : shapes(task)) run_at(shape);
    for (const auto& step : rung.steps_) {
      if (step.shape && task.has_failed()) return;
      step.shape ? run_at(*step.shape) : step.demand(task, latest);
    }
  }

  JobAt job_;
  Shapes shapes_;
  std::vector<std::shared_ptr<Rung>> rungs_;  // their tasks may outlive the ladder
};

}  // namespace course
