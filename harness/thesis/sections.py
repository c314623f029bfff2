"""What the thesis adds to a report. Each section is left out where the results give it nothing to say."""

from choicebench.harness.thesis.ablations import ablations_section
from choicebench.harness.thesis.experiments import experiments_section
from choicebench.harness.thesis.picks import picks_section
from choicebench.harness.thesis.reproduction import reproduction_section
from choicebench.harness.thesis.thresholds import thresholds_section

THESIS_SECTIONS = (
    reproduction_section,
    picks_section,
    thresholds_section,
    ablations_section,
    experiments_section,
)
