# In a folder of their own, since bash's file has the name of the command.
foreach kind, file : manuals
  custom_target(kind,
    output: file[0],
    command: [built[1], 'generate', kind],
    capture: true,
    install: true,
    install_dir: file[1],
  )
endforeach
