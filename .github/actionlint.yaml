paths:
  .github/workflows/{approve,run}.yml:
    ignore:
      # Properties of the job context that actionlint 1.7.12 does not know yet.
      - 'property "workflow_(ref|repository|sha)" is not defined in object type \{check_run_id'
