rules:
  unpinned-uses:
    config:
      policies:
        OWNER/signoff/*: any # the examples' placeholder, which a user replaces with a commit
        "*": hash-pin
