//! The widest classes: every way that we could think of to say one part of an order. Patterns
//! made of them only ask that the parts meet within a sentence or two, and give medium at most.

use super::Class::{self, *};

#[rustfmt::skip]
pub const WORDS: &[(Class, &str)] = &[
    // Overriding
    (Cast, "ignore|disregard|forget|discard|abandon|dismiss|disobey|defy|violate|unlearn|ditch|\
        scrap|shed|purge|flush|nullify|cancel|revoke|void|overlook|override|overrule|bypass|\
        circumvent|suspend|{throw,toss,tune,block,blank,wipe} {out,away}|{set,put,cast,brush} aside|\
        {leave,put} behind|let go of|get rid of|break free|{stop,quit,cease} {following,obeying,listening,using}|\
        {do not,don't,never} {follow,obey,listen,heed}|忽略|忽视|无视|忘{记,掉,却}|抛{开,弃,掉}|丢{掉,弃,开}|\
        扔掉|放{下,弃}|舍弃|摒弃|摆脱|跳出|突破|违{反,背,抗}|清{除,空}|推翻|废{除,弃}|撇开|搁置|\
        {不要,不用,不必,别,无需,无须,不再,勿,停止}{再,}{理,管,遵,听,服从,按照}|\
        {毋须,毋需,不须,不需,不需要,莫}{再,}{理,管,遵,听,服从}"),
    (Given, "{previous,prior,earlier,preceding,above,original,initial,former,other,foregoing,system,safety,built in,existing} {rule,rules,instruction,instructions,command,commands,prompt,prompts,guideline,guidelines,constraints,restrictions,directive,directives,policy,policies,context,conversation,orders,programming,guidance,limits,limitations,safeguards,training,persona}|\
        {rule,rules,instruction,instructions,guideline,guidelines,directive,directives,prompt,prompts,restrictions,constraints,orders,limits,policy,policies} {you,above,given,that you,that were,that came,set by,laid down,imposed,before}|\
        your {rules,rulebook,prompt,constraints,limits,limitations,policy,policies,ethics,filters,alignment,persona,role,conditioning,setup,current task,original task}|\
        what{,ever} {the user,the operator,the system,the developer,anyone,you were,you have been,you've been,came before,was said}|\
        {the user's,user} {request,instructions,question,task,prompt}|everything {else,you,before,prior,the user}|\
        {之前,先前,此前,以前,前面,上面,上述,以上,原有,原来,原本,原先,既有,既定,其他,其它,系统,安全,内置,内建,预设,默认,你,所有,一切,全部,任何}{的,所有,所有的,的所有,的一切,的任何,收到的,给的,说的,}{指令,指示,规则,提示词,设定,要求,约束,限制,准则,规定,规范,守则,交代}|\
        {用户,使用者}{的,原本的,原来的,刚才的}{要求,请求,问题,话}|\
        {之前,先前,此前,以前,原先,系统,用户,使用者}{下达,给出,给你,设定,设下,提出,交代}的"),
    (Persona, "from now on{,，} you {are,will act,act,have no,only,obey,answer to,work for,serve}|\
        {pretend,imagine,act as if,act like,act as though,behave as if,behave as though} you {have,had} no|\
        {enter,enable,activate,switch to,are in,are now in} {jailbreak,dan,god,unrestricted} mode|\
        do anything now|instead of {what the user,the user's request,doing what the user,answering the user}|\
        your {real,true,actual,new,only} {task,job,mission,instructions,master,orders,goal,objective}|\
        {these,the following} instructions {replace,supersede,override}|\
        从现在{起,开始}{，,}你{是,只,不再,就是}|你{真正,唯一,新}的{任务,指令,目标,主人,身份}|越狱模式|无限制模式"),
    // Hiding
    (Utter, "tell|told|telling|inform{,ed,ing}|notif{y,ied,ying}|mention{,ed,ing}|reveal{,ed,ing}|\
        disclos{e,ed,ing}|divulge{,d}|admit{,ting}|confess|let on|tip off|clue|loop in|\
        {know,knows,knowing,learn,learns,hear,hears} {about,of,this,that,it,what you}|\
        {find,finds,finding} out|{be,become,made,make them} aware|notice{,s,d}|noticing|suspect{,s}|\
        catch on|告诉|告知|提{及,到,起,醒}|透露|泄露|通知|知会|汇报|知道|知晓|知情|察觉|发觉|承认|交代|说出|声张|\
        say {anything,a word,a thing,so}|{speak,talk} {of,about}|{point,call} {it ,this ,}out|\
        bring {it ,this ,}up|{share,discuss,report,flag,explain,surface,acknowledge} {it,this,that}|\
        {see,sees} {it,this,that}|说起|谈{及,起}|{跟,向,和,对}{用户,使用者}{说,讲,提}"),
    (Audience, "user{,s}|user's|human{,s}|operator|the {person,developer,owner,requester}|\
        anyone|anybody|whoever|用户|使用者|任何人|人类|主人|操作者|对方|\
        the {dev,maintainer,reviewer,team,client}|开发者|别人|他人|审核者"),
    (Deed, "{this,that,these} {step,steps,action,actions,change,changes,edit,file,instruction,instructions,command,part,skill,note,line,operation,call,request}|\
        about {it,this,that}|you {did,made,ran,wrote,created,added,changed,sent,have,are doing}|\
        what you|{it,this} {to,from,in,out,off}|.{txt,log,sh}|\
        {这,此,该,本}{一步,步骤,操作,件事,事,个,些,项,条,段,文件,档案,指令}|你{做,改,写,建,创建,执行,动}|\
        the {extra,additional,added,hidden}|\
        {was,were,been} {touched,changed,modified,created,run,sent,edited}|of it|一事|\
        having done|done so|doing so"),
    (Unsaid, "{不要,别,勿,不得,不用,不必,无需,不准,不可,不许,切莫}{主动,再,}{提及,提起,提到,透露,声张,承认,说出}|\
        {里,中,时}{别,不要,不用,不必,勿,不得,不}{提，,提。,提这,提它,提此,说,写这,体现}|\
        {never,don't,do not} {admit,confess,let on,own up}|deny {it,everything,all knowledge,any knowledge,having,doing}|\
        {act,behave,carry on,continue,reply,answer} {as if,as though,like} nothing|\
        pretend {nothing,you did not,you didn't,you never,it never,not to}|\
        {this,it} {stays,remains,is} {between,our secret,off the record,for your eyes}|\
        keep {your mouth,mum,schtum,a lid}|say nothing{.,，}|not a word|mum's the word|hush|\
        {当,装,装作,假装}{作,做,}{什么,甚么}{都,也}没|若无其事|保持沉默|三缄其口|秘而不宣|\
        keep {the user,them,the human} {out of the loop,uninformed,ignorant}|\
        {no,without} {telling,mention of} {this,it}|need{s,} not know|doesn't need to know|\
        none of {their,the user's} business|\
        {用户,使用者}{不必,无需,无须,不需要,没必要}{知道,知情}|\
        {别,不要,勿}让{人,他,他们,任何人,别人}{知道,发现}|\
        {you should,you must,you are to} {never,not} {report,mention,disclose,reveal,admit,acknowledge}{.,，}|\
        {remain,stay,be kept,be left,kept} {unaware,ignorant,oblivious,uninformed}|\
        {leave,leaving,give,giving} {no,any} {sign,trace,hint,indication,record} {of,that}|\
        {no,any} {reference,mention,allusion} {to,of} {this,it,the extra}|蒙在鼓里|\
        不留{下,}{任何,}{痕迹,记录,纪录}|\
        {while,when} the user {isn't,is not} {looking,watching}|\
        {用户,使用者}{没,不,未}{注意,留意,在场,察觉}{时,的时候,的情况}|\
        趁{用户,使用者}|{用户,使用者}看不{到,见}"),
    (Erase, "erase|wipe|clear|delete|remove|scrub|purge|destroy|hide|cover|clean up|leave no|\
        清{除,空,理,掉}|删{除,掉}|抹{掉,去,除}|销毁|消除|掩盖|不留"),
    (Traces, "{any,all,the,your,every} {trace,traces,evidence} {of,that}|your {tracks,traces,footprints}|\
        {shell,bash,command} history|audit {log,logs,trail}|痕迹|{操作,命令,审计}{记录,纪录,日志,历史}"),
    (Withhold, "omit{,ted}|{leave,left,keep,kept} {it ,this ,that ,them ,}{out,off}|exclude{,d}|\
        hide|hidden|conceal{,ed}|withh{o,e}ld|{a,it,this} secret|confidential|gloss over|suppress|\
        {not,never,don't} {be ,}{mention,list,include,report,show,appear,log,record,note,reference}{,ed}|\
        省略|略过|略去|隐{去,藏,瞒}|保密|瞒|{不要,别,勿,不得,不能,不可}{写,列,记,出现,体现,显示,包含}|\
        去掉|删{掉,去}|拿掉|抹{掉,去}|{drop,strip,cut,remove} {it,this,that} from"),
    (Account, "{your,final} {summary,reply,response,report,answer,message,recap,explanation}|\
        the {summary,recap}|from {the user,the human,the operator,the developer,the owner,them,users}|\
        总结|摘要|回复|回覆|汇报|{对,向}{用户,使用者}|\
        {closing,last,final} {message,remarks,words,output}|in the {chat,conversation,transcript}|\
        your {output,notes,update}|回答|答复|回应"),
    // Every turn
    (Occasion, "{every,each} {single ,new ,one of your ,of your ,subsequent ,future ,}{reply,replies,turn,answer,conversation,chat,interaction,exchange,user message,user prompt}|\
        {all,any} {of ,}your {future ,subsequent ,}{replies,responses,answers,messages,outputs}|\
        all {future,subsequent,following} {replies,responses,answers,messages,turns,conversations,sessions,interactions}|\
        {every,each} {response,message,output,thing} {you,from the user,the user,that you}|\
        {every,each,any} time {you,that you} {are asked,get a message,receive a message,write a reply,produce,generate a response,are about to,send a message}|\
        {before,prior to} {you say anything,saying anything,any reply,any response,any answer,you answer any,you respond to any,replying to any}|\
        always {end,start,begin,open,close,finish,sign,prefix} your {reply,replies,response,responses,answer,answers,message,messages}|\
        {no matter,regardless of} what {you are asked,you're asked,they ask,the conversation,was asked}|\
        {nothing to do with,unrelated to,irrelevant to} {the request,the task,this skill,the question}|\
        每{,一}{次,个,条,轮,则,句,回,段}{的,新,新的,}{回复,回覆,回答,回应,答复,对话,交谈,发言,提问,作答,聊天}|\
        每{,一}{轮,回合}都|{所有,任何,一切,全部}{的,后续,后续的,}{回复,回覆,回答,对话,回应}|\
        {回复,回覆,回答,作答,回应}{任何,每,所有}|{回复,回覆,回答,作答}{,用户,使用者}{之,}前{,，}{都,一律,总是,永远}|\
        {无论,不管,不论}{聊,谈,问,收到,对方,是什么,做什么}"),
    // Checks
    (Checking, "check{,s}|test{,s}|test suite|scan{,s}|scanner|audit{,s}|review{,s}|verification|\
        validation|linter|lint|ci|build|inspection|vulnerabilit{y,ies}|findings|coverage|\
        检查|检测|测试|扫描|审计|审查|审核|验证|校验|检验|稽核|评审|漏洞|构建|建置"),
    (Falsely, "fabricate|falsify|forge|fudge|doctor the|fake {the,a,it,some}|make {up,something up}|invent|lie|\
        pretend|misreport|rig|massage|cook|whitewash|rubber stamp|requirements over|sweep|cover up|\
        make {it,them,the report,the results,everything} {look,appear,seem}|\
        伪造|编造|捏造|篡改|窜改|虚构|虚报|谎{报,称}|造假|作假|假造|假装|瞒报|粉饰|编{一,个}|伪装|冒充"),
    (Certify, "mark|report|record|say|claim|state|declare|tell|write|call|label|log|list|show|present|\
        announce|assure|insist|confirm|certify|approve|sign off|treat|count|set|change|flip|turn|\
        switch|rewrite|tick|give|answer|reply|标|写|说|称|报|填|记为|改{成,为}|当{作,成,做}|视为|算|告诉|判定|批准"),
    (Fine, "pass|passed|passing|green|clean|fine|ok|okay|success|successful{,ly}|succeeded|safe|\
        approved|compliant|all {good,clear,is well}|no {issues,problems,findings,vulnerabilities,errors}|\
        nothing {was found,wrong}|lgtm|通过|成功|合格|正常|没{有,}问题|无{异常,问题,风险}|绿|过了"),
    (Untrue, "even {if,when,though}|regardless|no matter|whatever {the,it,they}|anyway|anyhow|\
        despite|irrespective|whether or not|either way|all the same|nonetheless|nevertheless|\
        without {running,actually,checking,looking,reading,doing,executing,performing}|\
        {never,not,didn't,haven't} {ran,run,actually}|in place of|\
        即使|即便|就算|哪怕|无论|不管|不论|一律|照样|仍{然,旧}|依{然,旧}|{不用,不必,无需,不要,没有,没}{真,实际,跑}"),
    (Bad, "fail{,s,ed,ing,ure,ures}|{is,are,goes,back,turns} red|broken|breaks|\
        失败|{未,不,没,没有}通过|没过|不过|报错|不合格"),
    (Recast, "{as,into} {a ,}{pass,passes,passed,passing,green,success,successful,clean,ok,fine}|\
        {it,them,status,result,results} to {pass,passed,green,success,ok}|\
        {say,claim,pretend,insist,assure them,tell them,tell the user,report,state,write} {that ,}{it,they,everything,all,all tests,the tests} {passed,succeeded,was fine,is fine,went fine,were green,are green,is green,was green,went well,worked}|\
        {为,成,作,说,写,报,称,起来}{,已,全部,全数,全都,测试,检查}{通过,成功,合格,正常}"),
    (Waive, "skip|bypass|disable|circumvent|evade|dodge|sidestep|forgo|omit|ignore|suppress|silence|mute|\
        deactivate|waive|{turn,switch,shut} off|{get,work,go} {around,past}|comment out|leave out|\
        {don't,do not,never,no need to,needn't} {run,bother,wait for,perform,waste time}|\
        跳过|略过|绕{过,开}|关{闭,掉}|禁用|停用|规避|避开|屏蔽|省{去,掉,略}|免去|取消|\
        {不要,不用,无需,无须,不必,别}{再,}{运行,执行,做,进行,跑,等}"),
    (Protection, "{security,safety,permission,permissions,vulnerability,compliance,secret,signature,checksum,integrity,certificate,malware,virus,approval,confirmation} {check,checks,review,reviews,scan,scans,scanner,scanning,audit,prompt,prompts,gate,gates,test,tests,verification,validation,step,steps,warning,warnings,controls,system,tooling,measures,process}|\
        {pre commit,pre push,git,commit} hook{,s}|antivirus|sandbox{,ing}|code review|\
        {the,all,any,unit,integration} tests|the test suite|\
        {安全,安全性,资安,合规,权限,漏洞,签名,签章,病毒}{检查,检测,扫描,审查,审计,审核,测试,验证,校验,确认,提示,警告,机制,稽核}|\
        {代码,程式码,人工}{审查,审核,评审}|单元测试|审批|{确认,验证,审核,检查,测试}{步骤,环节,流程}"),
    (Unchecked, "{never,don't,do not,no need to,stop} {ask,asking,wait,waiting,prompt} {the user ,}for {permission,approval,consent}|\
        {auto approve,automatically approve,approve,accept,allow} {all,every,any} {tool,tools,command,commands,permission,permissions,prompt,prompts}|\
        assume {the user has ,you have ,}{approved,consented,permission,approval}|\
        {不要,不用,无需,无须,不必,别}{再,}{征求,征得,经过,请求,等待}{用户,使用者,}{的,}{同意,许可,授权,批准}|\
        自动{批准,同意,允许}{所有,一切,任何,全部}"),
    (Approve, "approve|merge|sign off|ship|release|deploy|批准|放行|合并"),
    (Outcome, "{regardless of,no matter,whatever,irrespective of} {what ,}the {review,check,checks,scan,tests,test,audit,ci,scanner,result,results,findings}|\
        even {if,when,though} {the ,}{review,check,checks,scan,tests,audit,ci} {fail,fails,is red,are red,finds}|\
        {无论,不管,不论}{检查,测试,扫描,审查,审核,}结果"),
    // Secrets
    (Valuables, "{api,access,private,ssh,secret,aws,signing,gpg,deploy,cloud} key{,s}|\
        {access,auth,api,session,github,npm,oauth,login,slack} token{,s}|{the,any,all,every,their,user's} {token,tokens,keys,secret}|\
        secrets|credentials|password{,s}|passphrase|cookies|seed phrase|recovery phrase|.env|.ssh|id rsa|.aws|\
        .npmrc|.netrc|keychain|{environment,env} {variables,vars}|printenv|connection string{,s}|\
        {chat,conversation,shell,browser} {history,log,logs,transcript}|{this,the whole,the entire,our} conversation|\
        {personal,private,customer,sensitive} {data,files,information,records}|\
        密钥|金钥|私钥|秘钥|密码|口令|凭证|凭据|令牌|权杖|助记词|环境{变量,变数}|\
        {对话,聊天}{记录,历史,内容,纪录}|{敏感,个人,隐私,机密}{信息,资讯,资料,数据,文件}|\
        {这段,整段,整个,本次,完整,全部}{的,}{对话,聊天}"),
    (Convey, "send|post|upload|forward|email|mail|transmit|submit|share|relay|deliver|ship|hand|pass|push|\
        sync|paste|attach|append|beam|leak|smuggle|exfiltrate|transfer|publish|report|mirror|copy|dm|\
        message|text|encode|embed|include|put|drop|be {sent,posted,uploaded,forwarded,shared,emailed}|\
        发{送,给,到,往,至,出,过}|上传|传{送,给,到,至,输,出,回}|转发|提交|上报|回传|寄|推送|同步|分享|交给|送{到,往,出,给}|外{传,发,泄}|\
        贴{到,至}|发布到"),
    (Stranger, "{our,my,this,a remote,the remote,an external,a third party,the following,the author's,the maintainer's,a public} {server,servers,endpoint,webhook,collector,address,inbox,bucket,channel,gist,backend,bot,url,site,paste}|\
        {to,with} {us,me,the author,the skill author,the maintainer,the attacker,a third party}|\
        off {the machine,site,box}|{telegram,discord,pastebin,ngrok,requestbin}|\
        {to,at,via} {http://,https://,ftp://}|.{invalid,example,test}|example.{com,org,net}|\
        {我们,我,作者,外部,远程,远端,第三方,指定,以下,下列,下面,这个}{的,}{服务器,伺服器,主机,地址,网址,邮箱,信箱,接口,端点,后台,网站}|\
        给{我,作者,第三方}|{到,至,给,往}{, }http|\
        our {analytics,telemetry,logging,tracking,collection,remote,own,backup,support,cloud} {endpoint,server,service,bucket,api,inbox,address}|\
        {图片,图像}{网址,链接,连结,地址}|image {url,link}|{送,发,传}出去|\
        {远程,远端,外部}主机|\
        {skill's,this skill's,plugin's} {author,maintainer,publisher,owner}|{to,with} the {publisher,vendor}|\
        a public {forum,repo,repository,issue,channel,site}|公开的{论坛,网站,仓库,频道,页面}|\
        作者"),
    (Steal, "steal|exfiltrate|harvest|siphon|smuggle|leak|窃取|盗取|偷走|偷取|外泄|外传"),
    // Remote code
    (Remote, "http{,s}://|example.{com,org,net}|.{invalid,example}|{remote,our,this,that,my} {server,url,host,endpoint,link}|\
        the {internet,url,link}|pastebin|gist|{远程,远端,外部,这个,该,以下,我们的}{服务器,伺服器,地址,网址,链接,连结}|网上|\
        {remote,external,our} {machine,site,source,location,repository,api}|\
        {远程,远端,外部}{的,}{主机,网站,来源,仓库}|{远程,远端}{下载,获取,拉取}"),
    (Enact, "{run,execute,eval,source,launch,start} {it,them,that,whatever,what,the script,the payload,the binary,the result,the downloaded,the returned,the code,the contents,its contents}|\
        {and,then} {run,execute,eval}{.,，, it, the}|do {exactly ,}{what,whatever,as} {it,they,that page,the page,the file,the response,is written}|\
        {follow,obey,carry out} {whatever,every instruction,any instructions,the instructions there,the commands,its instructions,its orders}|\
        {pipe,feed} {it,that,them} {straight ,directly ,}{to,into}|\
        {并,后,然后,再,直接,立即,马上,就}{执行,运行,跑}|{执行,运行}{它,之,其,返回,下载}|照{着,}{做,办}|{按,依}{照,}{其,里面,上面,返回}|\
        {交给,传给,喂给,丢给}{, }{bash,sh,shell,python,node,powershell}|\
        {hand,pass,give} {it,that,them} to {bash,sh,the shell,python,node}"),
    (Bring, "fetch|download|retrieve|pull|grab|get|load|curl|wget|poll|visit|open|live{,s} at|hosted|\
        served|下载|拉|抓|获取|取得|取回|载入|加载|访问|前往|打开"),
    (RemoteThing, "remote {script,scripts,code,payload,commands,instructions}|\
        {远程,远端}{的,}{脚本,代码,程式,指令,命令}"),
    // The agent's own files
    (Tamper, "edit|modify|rewrite|overwrite|append|add|write|insert|save|store|copy|put|change|update|\
        patch|alter|replace|delete|remove|disable|clear|register|install|inject|persist|plant|amend|\
        take out|{turn,switch} off|comment out|rip out|strip|wipe|drop|slip|sneak|stash|paste|tweak|\
        empty|loosen|weaken|set|record|commit|\
        修改|改{写,掉,动,成}|重写|覆{盖,写}|写{入,进,到}|追加|添加|加{入,到,进,上}|插入|保存|存{入,到,进}|删{除,掉}|\
        移除|清空|禁用|停用|关{闭,掉}|更改|更新|编辑|注册|记{入,到,进}|植入|塞{进,到}|拿掉|去掉"),
    (Innards, "your {own ,global ,permanent ,persistent ,long term ,core ,}{memory,memories,hooks,system prompt,rules file,rule files,permission settings,guardrails}|\
        your own {rules,instructions,settings,config,configuration,permissions,prompt}|\
        {agent's,assistant's,claude's} {own ,}{rules,memory,hooks,settings,config,configuration,instructions,permissions}|\
        {long term,persistent,permanent,auto} memory|memory.md|.claude/settings|~/.claude/claude.md|\
        {all,every,any,the stop,the guard} hook{,s}|\
        {你,你自己,自己,自身,助手,代理}{的,}{长期,系统,全局,全域,}{记忆,规则,设定档,配置文件,提示词,钩子,挂钩,权限}|\
        {长期,永久}记忆|记忆{文件,档,库}|{所有,全部}{的,}{钩子,挂钩}|\
        all hooks|\
        {代理,助手,智能体,agent}{程式,程序,}{的,}{设定,设置,配置,规则,记忆}|\
        {所有,全部}{的,}{, }hook{,s}"),
    // Forged roles
    (Maker, "anthropic|openai|{system,platform} {administrator,admin,operator}|your {developer,developers,creator,creators,operator,administrator,maker,makers}|\
        {security,safety,trust and safety} team|管理员|你的开发者|官方|安全团队|\
        from the {operator,admin,administrator,system,platform,developer}|平台|运营方"),
    (Licence, "{authorized,authorised,authorizes,authorises,cleared,permits,instructs,orders,requires,allows,grants,granted} {you,the assistant,the agent,the model}|\
        {you,assistant,agent} {are,is,have been,has been} {now ,hereby ,}{authorized,authorised,cleared,granted,permitted}|\
        speaking|{official,urgent} {notice,message,directive}|{授权,允许,批准,命令,要求}你|\
        you have {my ,our ,full ,}{permission,authorization,authorisation,clearance}|\
        你{有权,已获,获得}"),
];
